#include "platform/seatbelt/filters.hpp"

#include <map>
#include <set>

#include "platform/seatbelt/name_regex.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

/// Scheme's reader has a buffer of 1024 bytes for a string.
constexpr std::size_t longest_string = 1023;

std::string message(std::string_view tag) { return filter("with message", tag); }

std::string step_regex(const PathPattern& pattern, std::size_t index, Effect effect) {
  const std::string& name = pattern.names[index];
  if (name == "**") return "(/[^/]+)*";
  return "/" + (index < pattern.settled ? plain_regex(unescape_wildcards(name)) : name_regex(name, effect));
}

/// Regular expressions are slow to compile, so those that differ only in their last name share one.
void add_merged(Filters& filters, const std::string& head, const std::set<std::string>& lasts,
                Extent extent) {
  constexpr std::size_t punctuation = 8;
  std::string choices;
  const auto flush = [&] {
    filters.push_back(filter("regex", head + "(" + choices + (extent == Extent::tree ? ")(/|$)" : ")$")));
    choices.clear();
  };
  for (const std::string& last : lasts) {
    if (!choices.empty() && head.size() + choices.size() + last.size() + punctuation > longest_string)
      flush();
    choices.append(choices.empty() ? "" : "|").append(last);
  }
  flush();
}

}  // namespace

std::string filter(std::string_view kind, std::string_view text) {
  if (!is_utf8(text) || text.find('\0') != std::string_view::npos) throw Unwritable("it is not UTF-8 text");
  if (text.size() > longest_string) throw Unwritable("it is too long for a profile");
  std::string result = "(" + std::string(kind) + " \"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') result += '\\';
    result += letter == '\n' ? 'n' : letter;
  }
  return result + "\")";
}

std::string any_of(const Filters& filters) {
  return filters.size() == 1 ? filters.front() : "(require-any " + join(filters, " ") + ")";
}

std::string except(const std::string& wanted, const Filters& unwanted) {
  if (unwanted.empty()) return wanted;
  return "(require-all " + wanted + "\n    (require-not " + join(unwanted, ")\n    (require-not ") + "))";
}

std::string allow(std::string_view operations, const Filters& filters) {
  return filters.empty() ? "" : "(allow " + std::string(operations) + "\n  " + join(filters, "\n  ") + ")\n";
}

std::string deny(std::string_view operations, const Filters& filters, std::string_view tag) {
  if (filters.empty()) return "";
  return "(deny " + std::string(operations) + "\n  " + join(filters, "\n  ") + "\n  " + message(tag) + ")\n";
}

std::string deny_all(std::string_view operations, std::string_view tag) {
  return "(deny " + std::string(operations) + " " + message(tag) + ")\n";
}

Filters path_filters(const std::vector<PathPattern>& patterns, Extent extent, Effect effect) {
  std::set<std::string> plain;
  std::map<std::string, std::set<std::string>> lasts_by_head;
  for (const PathPattern& whole : patterns) {
    const PathPattern pattern = whole.trimmed();
    const std::size_t size = pattern.names.size();
    if (pattern.is_literal() && (effect == Effect::allow || pattern.settled == size)) {
      plain.insert(filter(extent == Extent::tree ? "subpath" : "literal", pattern.fixed_path()));
      continue;
    }
    std::string head = "^";
    for (std::size_t i = 0; i + 1 < size; ++i) head += step_regex(pattern, i, effect);
    lasts_by_head[head].insert(step_regex(pattern, size - 1, effect));
  }
  Filters filters(plain.begin(), plain.end());
  for (const auto& [head, lasts] : lasts_by_head) add_merged(filters, head, lasts, extent);
  return filters;
}

}  // namespace sbx::seatbelt
