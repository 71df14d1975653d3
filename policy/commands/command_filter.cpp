#include "policy/commands/command_filter.hpp"

#include <algorithm>

#include "policy/commands/command_rule.hpp"
#include "policy/shell/command_analysis.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

using Role = Part::Role;

/// Nested commands repeat their text in every part around them.
constexpr std::size_t most_text = 2000;
constexpr std::string_view not_forbidden = "no deny or ask rule matches it";

std::string bounded(std::string_view text) {
  if (text.size() <= most_text) return std::string(text);
  // Between words, since half a secret is not known for one.
  const std::size_t blank = text.find_last_of(" \t\n", most_text - 4);
  return std::string(text.substr(0, blank == std::string_view::npos ? 0 : blank + 1)) + "...";
}

std::string text_of(const Part& part) {
  if (!part.source.empty()) return bounded(part.source);
  std::string text;
  for (const Word& word : part.words) {
    if (text.size() > most_text) break;
    // What xargs adds has no spelling, and the words of `{a,b}` share one.
    if (word.source.empty() && word.text == std::string_view(&gap, 1)) continue;
    std::string own = word.text.substr(0, most_text + 1);
    std::ranges::replace(own, gap, '*');
    if (!text.empty()) text += ' ';
    text += word.source.empty() || word.from_braces ? shell_word(own) : word.source.substr(0, most_text + 1);
  }
  return bounded(text);
}

std::string named(std::string_view kind, const CommandRule& rule) {
  std::string name = "the ";
  name.append(kind).append(" rule \"").append(rule.text) += '"';
  return rule.origin.empty() ? name : name + " (" + rule.origin + ")";
}

template <typename Test>
const CommandRule* first_rule(const std::vector<CommandRule>& rules, const Test& test) {
  const auto found = std::ranges::find_if(rules, test);
  return found == rules.end() ? nullptr : &*found;
}

bool names_sourced_file(const CommandRule& rule) {
  return rule.words.size() > 1 && !has_wildcard(rule.words[0]) && rule.words[1] != "*";
}

class Judge {
 public:
  explicit Judge(const CommandFilter& filter) : filter_(filter) {}

  std::vector<PartDecision> judge(const CommandAnalysis& reading) {
    // Doubts come first, so that a refusal names the cause that no new rule would mend.
    if (filter_.mode != CommandMode::raw) add_doubts(reading.script());
    for (const Part& part : reading.parts()) {
      if (add_caught(part) || part.role == Role::guessed) continue;
      if (filter_.mode == CommandMode::raw) {
        if (part.role != Role::watched) add(part, Clearance::allow, std::string(not_forbidden));
      } else if (!add_unknown(part)) {
        add_by_allow_rules(part);
      }
    }
    return std::move(decisions_);
  }

 private:
  [[nodiscard]] Clearance miss() const {
    return filter_.mode == CommandMode::gated ? Clearance::deny : Clearance::ask;
  }

  void add(const Part& part, Clearance clearance, std::string reason, bool is_final = false) {
    decisions_.push_back({text_of(part), clearance, std::move(reason), is_final});
  }

  void add_doubts(const Script& script) {
    for (const Doubt& doubt : script.doubts) {
      decisions_.push_back({bounded(doubt.source), miss(), std::string(doubt.reason)});
    }
    const auto shadowing =
        std::ranges::find_if(script.functions, [this](auto& one) { return shadows(one.name); });
    if (shadowing != script.functions.end()) {
      decisions_.push_back(
          {bounded(shadowing->source), miss(), "it defines a function in place of a program"});
    }
  }

  [[nodiscard]] bool shadows(const std::string& name) const {
    const auto names_it = [&](const CommandRule& rule) {
      return !rule.words.empty() && rule.words[0] != "*" && wildcard_matches(rule.words[0], name);
    };
    return name == "command_not_found_handle" || is_seen_through(program_name(name)) ||
           std::ranges::any_of(filter_.allow, names_it);
  }

  bool add_caught(const Part& part) {
    const auto test = [&](const CommandRule& rule) {
      return part.role == Role::guessed ? catches_anywhere(rule, part.words) : catches(rule, part.words);
    };
    if (const CommandRule* rule = first_rule(filter_.deny, test)) {
      add(part, Clearance::deny, named("deny", *rule), true);
      return true;
    }
    const CommandRule* rule = first_rule(filter_.ask, test);
    if (rule == nullptr) return false;
    // A question does not stand in for the refusal of what is unknown.
    if (filter_.mode == CommandMode::gated && part.role != Role::guessed && add_unknown(part, false))
      return true;
    add(part, Clearance::ask, named("ask", *rule));
    return true;
  }

  bool add_unknown(const Part& part, bool minds_ask_rules = true) {
    if (!part.doubt.empty()) {
      add(part, miss(), std::string(part.doubt));
      return true;
    }
    if (std::ranges::all_of(part.words, &Word::is_known)) return false;
    const auto test = [&](const CommandRule& rule) { return could_catch(rule, part.words); };
    const CommandRule* denying = first_rule(filter_.deny, test);
    const CommandRule* rule = denying == nullptr && minds_ask_rules ? first_rule(filter_.ask, test) : denying;
    if (rule == nullptr) return false;
    add(part, miss(),
        "an argument is not known before it runs, and could match " +
            named(denying != nullptr ? "deny" : "ask", *rule));
    return true;
  }

  void add_by_allow_rules(const Part& part) {
    if (part.role == Role::watched || part.role == Role::wrapper || part.role == Role::function) return;
    const bool is_sourcing = part.role == Role::sourcing;
    const auto test = [&](const CommandRule& rule) {
      return covers(rule, part.words) && (!is_sourcing || names_sourced_file(rule));
    };
    if (const CommandRule* rule = first_rule(filter_.allow, test)) {
      add(part, Clearance::allow, named("allow", *rule));
    } else {
      add(part, miss(),
          is_sourcing ? "it runs a file that no allow rule spells out" : "no allow rule matches it");
    }
  }

  const CommandFilter& filter_;
  std::vector<PartDecision> decisions_;
};

CommandDecision as_a_whole(const Command& command, Clearance clearance, std::string reason) {
  const auto* text = std::get_if<std::string>(&command);
  PartDecision whole{text != nullptr ? bounded(*text) : bounded(command_text(command)), clearance,
                     std::move(reason), clearance == Clearance::deny};
  return {whole, {whole}};
}

}  // namespace

CommandDecision CommandFilter::judge(const Command& command) const {
  if (mode == CommandMode::off) {
    return as_a_whole(command, Clearance::deny, "the command mode is \"off\", so only declared commands run");
  }
  if (mode == CommandMode::raw && ask.empty() && deny.empty()) {
    return as_a_whole(command, Clearance::allow, std::string(not_forbidden));
  }
  try {
    auto parts =
        std::visit([this](const auto& form) { return Judge(*this).judge(CommandAnalysis(form)); }, command);
    if (parts.empty()) return as_a_whole(command, Clearance::allow, "it starts no program");
    const auto strictness = [](const PartDecision& part) { return std::pair(part.is_final, part.clearance); };
    PartDecision deciding = *std::ranges::max_element(parts, {}, strictness);
    return {std::move(deciding), std::move(parts)};
  } catch (const Unreadable& error) {
    return as_a_whole(command, Clearance::deny, error.what());
  }
}

}  // namespace sbx
