#include <fnmatch.h>

#include <algorithm>

#include "platform/seatbelt/old_bash.hpp"
#include "platform/supervision/supervision.hpp"
#include "policy/import/import.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/policy_error.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/shell/command_analysis.hpp"
#include "policy/shell/script.hpp"
#include "policy/shell/shell_reader.hpp"
#include "policy/wildcard.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/support/command_rules.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx::fuzz {
namespace {

void check_resolved(const Document& document) {
  static const FakeAccount account;
  const auto policy = unless<PolicyError>([&] {
    // The smallest profile, since resolving one takes most of the time.
    return resolve_policy(document.extends.value_or("strict"), {document}, account.setting, account.disk);
  });
  if (!policy) return;
  expect(!policy->files.decide("/home/u/.config/sbx/policy.json", Access::read).allowed &&
             !policy->files.decide("/home/u/app/build/sbxd", Access::write).allowed,
         "no policy opens sbx's own files");
  const Order order = parse_order(order_line(order::Confine{{policy->files, policy->network}}));
  expect(std::get<order::Confine>(order).confinement.files.list() == policy->files.list(),
         "the warden gets the rules as they are");
}

bool check_document(std::string_view text) {
  const auto document = unless<PolicyError>([&] { return parse_document(text, "p.json", Layer::user); });
  if (!document) return false;
  const Document narrow = narrowing_part(*document).document;
  const auto denies = [](const auto& rule) { return rule.effect == Effect::deny; };
  expect(std::ranges::all_of(narrow.rules, denies) && std::ranges::all_of(narrow.hosts, denies) &&
             narrow.sockets.empty() && narrow.commands.actions.empty(),
         "an untrusted policy allows nothing");
  check_resolved(*document);
  return true;
}

bool check_import(std::string_view text) {
  const auto imported = unless<PolicyError>([&] { return import_policy(parse_json_file(text, "s.json")); });
  if (!imported) return false;
  for (const std::string& note : imported->notes)
    expect(note.find_first_of("\n\r\x1b") == std::string::npos && is_utf8(note), "a note is one plain line");
  // What an import prints is a valid policy.
  parse_document(imported->policy, "imported.json", Layer::user);
  return true;
}

/// Where POSIX and our manual agree: ASCII, and no classes, unclosed sets or final backslash.
bool is_portable(const std::string& pattern, const std::string& name) {
  const auto plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const std::size_t open = pattern.find('[');
  const bool simple_set = open == std::string::npos ||
                          (pattern.rfind('[') == open && pattern.find(']', open + 3) != std::string::npos &&
                           pattern.find('\\') == std::string::npos);
  return std::ranges::all_of(pattern + name, plain) && simple_set && !pattern.ends_with('\\');
}

void check_wildcards(const std::string& pattern, const std::string& name) {
  const bool matches = wildcard_matches(pattern, name);
  if (pattern != name && is_portable(pattern, name))
    expect(matches == (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0), "wildcards agree with fnmatch");
  const std::string literal = escape_wildcards(pattern);
  expect(!has_wildcard(literal) && unescape_wildcards(literal) == pattern, "escaping can be undone");
  expect(wildcard_matches(literal, pattern), "an escaped text matches itself");
  expect(name == pattern || name == literal || !wildcard_matches(literal, name), "and nothing else");
}

void check_file_rule(const std::string& pattern, const std::string& name) {
  const FileRules rules({{"/", Effect::allow, Access::write}, {tidy_path("/" + pattern), Effect::deny}});
  const std::string path = tidy_path("/" + name);
  if (rules.decide(path, Access::read).allowed) return;
  expect(!rules.decide(path, Access::write).allowed, "what cannot be read cannot be written");
  expect(!rules.decide(child_path(path, "below"), Access::read).allowed, "a denial covers its tree");
}

bool check_host_pattern(const std::string& text, const std::string& target) {
  const auto destination = Destination::parse(target);
  if (destination) expect(Destination::parse(destination->text()) == destination, "a host has one spelling");
  const auto pattern = unless<PolicyError>([&] { return HostPattern::parse(text, true); });
  if (!pattern) return false;
  expect(HostPattern::parse(pattern->text(), true) == *pattern, "a host pattern reads back as the same");
  expect(pattern->matches(pattern->example()), "a host pattern matches its example");
  return !destination || pattern->matches(*destination);
}

/// The words of the text, if it is one simple command of which all is known.
std::optional<std::vector<std::string>> only_words(const std::string& text) {
  const CommandAnalysis reading(text);
  if (reading.script().commands.size() != 1) return std::nullopt;
  std::vector<std::string> words;
  for (const Word& word : reading.script().commands.front().words) words.push_back(word.text);
  return words;
}

void check_quoting(const std::string& text) {
  if (text.find('\0') != std::string::npos) return;
  const std::vector<std::string> words{"echo", text};
  expect(only_words(shell_line(words)) == words, "a quoted word reads back as it was");
}

Clearance clearance_of(CommandMode mode, const std::string& text) {
  static CommandFilter filter{mode, rules_for_programs("echo cat git find"), rules_of({"git push"}),
                              rules_of({"rm -r*"})};
  filter.mode = mode;
  return filter.judge(text).deciding.clearance;
}

}  // namespace

bool policies(std::string_view input) {
  const bool imports = check_import(input);
  return check_document(input) || imports;
}

/// The input is a pattern, a line feed, and what it is compared with.
bool patterns(std::string_view input) {
  const std::vector<std::string> lines = split(std::string(input) + "\n", '\n');
  check_wildcards(lines.at(0), lines.at(1));
  check_file_rule(lines[0], lines[1]);
  return check_host_pattern(lines[0], lines[1]) || wildcard_matches(lines[0], lines[1]);
}

bool shell(std::string_view input) {
  const std::string text(input);
  check_quoting(text);
  const std::string shown = printable(mask_secrets(text).text);
  expect(is_utf8(shown) && shown.find_first_of("\n\r\x1b") == std::string::npos, "a command is shown safely");
  unless<PolicyError>([&] { return CommandRule::parse(text, "fuzz"); });
  unless<Unreadable>(
      [&] { return CommandAnalysis(text, CommandAnalysis::Source::declared_template).parts().size(); });
  if (const std::string rewritten = seatbelt::without_quoted_documents(text); rewritten != text) {
    const auto programs = [](const std::string& code) {
      return unless<Unreadable>([&] {
        Script script;
        read_shell_text(code, script, Dialect::bash);
        return script.commands.size();
      });
    };
    expect(programs(rewritten) < programs(text), "a rewriting for Apple's bash only takes commands away");
  }
  const Clearance gated = clearance_of(CommandMode::gated, text);
  expect(clearance_of(CommandMode::raw, text) <= gated, "a narrower mode allows no more");
  expect(clearance_of(CommandMode::gated, "rm -r x\n" + text) == Clearance::deny,
         "no later text hides a denied command");
  return unless<Unreadable>([&] { return CommandAnalysis(text).parts().size(); }).has_value();
}

}  // namespace sbx::fuzz
