// FileRules against a reference that follows the manual sentence by sentence and shares no code with it.

#include <fnmatch.h>

#include <algorithm>
#include <random>
#include <span>
#include <tuple>

#include "policy/files/file_rules.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

using Parts = std::vector<std::string>;
using Span = std::span<const std::string>;

struct Sample {
  Parts parts;
  FileRule rule;
};

bool matches(Span pattern, Span path) {
  if (pattern.empty()) return path.empty();
  if (pattern[0] == "**") {
    return matches(pattern.subspan(1), path) || (!path.empty() && matches(pattern, path.subspan(1)));
  }
  return !path.empty() && ::fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
         matches(pattern.subspan(1), path.subspan(1));
}

/// A rule that covers a path.
struct Cover {
  const FileRule& rule;
  std::size_t depth;
  std::size_t first_match;
};

std::optional<Cover> cover_of(const Sample& sample, const Parts& path) {
  std::vector<std::size_t> matched;
  for (std::size_t size = 0; size <= path.size(); ++size) {
    if (matches(sample.parts, Span(path).first(size))) matched.push_back(size);
  }
  if (matched.empty()) return std::nullopt;
  if (sample.rule.effect == Effect::deny) return Cover{sample.rule, matched.back(), matched.front()};
  const auto stars = std::ranges::find(sample.parts, "**");
  const bool more_follows =
      std::any_of(stars, sample.parts.end(), [](const auto& part) { return part != "**"; });
  return Cover{sample.rule, static_cast<std::size_t>(stars - sample.parts.begin()) + (more_follows ? 1U : 0U),
               matched.front()};
}

bool has_a_say(const FileRule& rule, Access rung) {
  if (rule.effect == Effect::allow) return rule.access != Access::read || rung == Access::read;
  if (rule.access == Access::remove) return rung == Access::remove;
  return rule.access == Access::read || rung != Access::read;
}

bool has_wildcards(const FileRule& rule) { return rule.pattern.find_first_of("*?[") != std::string::npos; }

bool sets_aside(const Cover& deny, const Cover& allow) {
  if (deny.rule.rank == Rank::locked) return true;
  const bool guards = deny.rule.rank == Rank::credential || deny.rule.rank == Rank::code;
  const bool outranks = std::tie(deny.depth, deny.rule.layer) >= std::tie(allow.depth, allow.rule.layer);
  if (guards && allow.rule.rank == deny.rule.rank)
    return outranks && deny.rule.pattern.find("**") == std::string::npos;
  if (guards && has_wildcards(allow.rule)) return true;
  if (allow.rule.rank == Rank::essential)
    return has_wildcards(deny.rule) ? deny.first_match > allow.depth : deny.first_match >= allow.depth;
  if (deny.rule.rank == Rank::credential && allow.rule.layer == Layer::profile) return true;
  if (deny.rule.rank == Rank::firm && deny.rule.layer == allow.rule.layer) return true;
  return deny.rule.layer > allow.rule.layer || outranks;
}

bool reference_allows(const std::vector<Sample>& samples, const Parts& path, Access rung) {
  std::vector<Cover> allows;
  std::vector<Cover> denies;
  for (const Sample& sample : samples) {
    if (const auto cover = cover_of(sample, path); cover && has_a_say(sample.rule, rung))
      (sample.rule.effect == Effect::allow ? allows : denies).push_back(*cover);
  }
  return std::ranges::any_of(allows, [&](const Cover& allow) {
    return std::ranges::none_of(denies, [&](const Cover& deny) { return sets_aside(deny, allow); });
  });
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Parts path() { return parts({"a", "b", "ab"}, 5); }

  std::vector<Sample> rules() {
    std::vector<Sample> samples(1 + below(8));
    for (Sample& sample : samples) {
      sample.parts = parts({"a", "a", "b", "b", "ab", "*", "a*", "?", "[!a]", "**", "**"}, 4);
      FileRule& rule = sample.rule;
      rule.pattern = "/" + join(sample.parts, "/");
      rule.effect = below(5) < 3 ? Effect::allow : Effect::deny;
      rule.access = static_cast<Access>(below(3));
      rule.layer = static_cast<Layer>(below(3));
      const std::array ranks{Rank::credential, Rank::code,
                             rule.effect == Effect::deny ? Rank::locked : Rank::essential,
                             rule.effect == Effect::deny ? Rank::firm : Rank::ordinary};
      if (below(2) == 0) rule.rank = ranks.at(below(ranks.size()));
    }
    return samples;
  }

 private:
  /// The standard's distributions differ between libraries, and a seed must mean the same everywhere.
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  Parts parts(const Parts& choices, std::size_t most) {
    Parts chosen(below(most + 1));
    for (std::string& part : chosen) part = choices[below(choices.size())];
    return chosen;
  }

  std::mt19937 engine_;
};

std::string describe(const std::vector<Sample>& samples) {
  std::string text;
  for (const Sample& sample : samples) {
    const FileRule& rule = sample.rule;
    text += join(
        {rule.key(), rule.pattern, std::string(name_of(rule.layer)), std::string(name_of(rule.rank))}, " ");
    text += '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("random rules decide as the plain reference does", "[policy]") {
  std::array<int, 2> answers{};
  for (unsigned seed = 1; seed <= 1000; ++seed) {
    Dice dice(seed);
    const std::vector<Sample> samples = dice.rules();
    std::vector<FileRule> list(samples.size());
    std::ranges::transform(samples, list.begin(), &Sample::rule);
    const FileRules rules(list);
    for (int round = 0; round < 12; ++round) {
      const Parts parts = dice.path();
      const std::string path = "/" + join(parts, "/");
      for (const Access rung : {Access::read, Access::write, Access::remove}) {
        const bool expected = reference_allows(samples, parts, rung);
        ++answers.at(expected ? 1 : 0);
        if (rules.decide(path, rung).allowed == expected) continue;
        FAIL("seed " << seed << ": " << name_of(rung) << " " << path << " should be "
                     << (expected ? "allowed" : "refused") << " under\n"
                     << describe(samples));
      }
    }
  }
  // Dice that nearly always gave one answer would prove little.
  CHECK(answers[0] > 5000);
  CHECK(answers[1] > 5000);
}

}  // namespace sbx
