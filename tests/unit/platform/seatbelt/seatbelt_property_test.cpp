// Profiles of random policies, read by the evaluator, against the decisions of FileRules.

#include <random>

#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/seatbelt_evaluator.hpp"

namespace sbx {
namespace {

using Texts = std::vector<std::string>;
constexpr std::array ladder{Access::read, Access::write, Access::remove};

struct Dice {
  std::size_t below(std::size_t count) { return engine() % count; }

  std::string path(const Texts& names, std::size_t least, std::size_t most) {
    Texts parts(least + below(most - least + 1));
    for (std::string& part : parts) part = names[below(names.size())];
    return "/" + join(parts, "/");
  }

  std::string word(const Texts& pieces, std::size_t most) {
    std::string text = path(pieces, 1, most);
    std::erase(text, '/');
    return text;
  }

  FileRule rule() {
    static const Texts plain{"a", "b", "ab"};
    static const Texts all{"a", "a", "b", "b", "ab", "*", "**", "**", "a*", "?", "[!a]", "[ab]b"};
    FileRule rule{"", below(2) == 0 ? Effect::allow : Effect::deny, ladder.at(below(3))};
    if (below(2) == 0) rule.rank = static_cast<Rank>(below(Names<Rank>::list.size()));
    // As in real policies, these allowances have no wildcards.
    const bool fixed =
        rule.effect == Effect::allow && (rule.rank == Rank::essential || rule.rank == Rank::locked);
    rule.pattern = path(fixed ? plain : all, rule.effect == Effect::allow ? 0 : 1, 3);
    rule.layer = static_cast<Layer>(below(3));
    // Any other would be objected to.
    if (rule.effect == Effect::deny && rule.pattern.find("**/") != std::string::npos)
      rule.layer = Layer::profile;
    return rule;
  }

  FileRules rules() {
    std::vector<FileRule> list(2 + below(6));
    for (FileRule& one : list) one = rule();
    return FileRules(list);
  }

  std::mt19937 engine;
};

/// There a profile refuses more than the rules do.
bool is_on_a_way(const FileRules& rules, const std::string& path, Access access) {
  return rules.at(path).may_hold(Effect::deny, access);
}

TEST_CASE("a Seatbelt profile decides as its random policy does", "[seatbelt]") {
  std::size_t allowed = 0;
  std::size_t refused = 0;
  for (unsigned seed = 0; seed < 240; ++seed) {
    Dice dice{std::mt19937(seed)};
    const FileRules rules = dice.rules();
    const std::string profile =
        profile_of({rules}, [&](const std::string& path) { return seed % 2 == 0 ? path : "/"; });
    const Evaluator seatbelt(profile);
    for (int round = 0; round < 40; ++round) {
      const std::string path = dice.path({"a", "b", "ab", "bb"}, 1, 5);
      for (const Access access : ladder) {
        const bool expected = rules.decide(path, access).allowed;
        ++(expected ? allowed : refused);
        const bool got = seatbelt.allows(path, access);
        if (got == expected || (expected && access == Access::remove && is_on_a_way(rules, path, access)))
          continue;
        FAIL("seed " << seed << ": " << name_of(access) << " " << path << " should be " << expected << "\n"
                     << profile);
      }
    }
  }
  CHECK(allowed > 3000);
  CHECK(refused > 3000);
}

TEST_CASE("under Seatbelt no rename of a directory gets round a random denial", "[seatbelt]") {
  std::size_t tried = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice{std::mt19937(seed)};
    const std::string pattern = (seed % 3 == 0 ? "/**" : "") + dice.path({"a", "b", "*", "a*", "?"}, 2, 3);
    const FileRules rules({{"/", Effect::allow, Access::write},
                           {pattern, Effect::deny, Access::write, Rank::ordinary, Layer::user}});
    const Evaluator seatbelt(profile_of({rules}));
    for (int round = 0; round < 30; ++round) {
      const Texts names{"a", "b", "ab", "cc"};
      const std::string guarded = dice.path(names, 1, 3);
      const std::string free = dice.path(names, 1, 3);
      const std::string below = dice.path(names, 1, 2);
      if (rules.decide(guarded + below, Access::write).allowed ||
          !rules.decide(free + below, Access::write).allowed)
        continue;
      ++tried;
      CAPTURE(pattern, guarded, free, below);
      REQUIRE_FALSE(seatbelt.allows({"file-write-unlink", guarded, "DIRECTORY"}));
      REQUIRE_FALSE(seatbelt.allows({"file-write-create", guarded, "DIRECTORY"}));
    }
  }
  CHECK(tried > 300);
}

TEST_CASE("wildcards and odd characters mean the same to Seatbelt", "[seatbelt]") {
  const Texts letters{"a", "c", "-", "]", "[", "^", "!", "\\", "\"", ".",
                      "(", ")", "|", "$", "+", "{", " ", "*",  "?"};
  Texts pieces = letters;
  pieces.insert(pieces.end(), {"*", "?", "[a-c]", "[!a]", "[]^-]", "[!\\\\]", "[ -.]"});
  std::size_t matched = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice{std::mt19937(seed)};
    const std::string pattern = dice.word(pieces, 3);
    const FileRules rules({{"/in/" + pattern, Effect::allow, Access::write},
                           {"/out", Effect::allow, Access::write},
                           {"/out/" + pattern, Effect::deny, Access::write}});
    const Evaluator seatbelt(profile_of({rules}));
    for (int attempt = 0; attempt < 30; ++attempt) {
      const std::string name = attempt == 0 ? pattern : dice.word(letters, 2);
      CAPTURE(pattern, name);
      const bool matches = rules.decide("/in/" + name, Access::write).allowed;
      matched += matches ? 1 : 0;
      REQUIRE(seatbelt.allows("/in/" + name, Access::write) == matches);
      REQUIRE(seatbelt.allows("/out/" + name, Access::write) == !matches);
    }
  }
  CHECK(matched > 250);
}

}  // namespace
}  // namespace sbx
