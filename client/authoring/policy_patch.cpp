#include "client/authoring/policy_patch.hpp"

#include <algorithm>

#include "policy/diff/unified_diff.hpp"
#include "policy/lists.hpp"
#include "policy/load/document.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Lines = JsonText::Lines;
using Entries = JsonText::Entries;

Entries list_entries(const Lines& items) {
  Entries entries;
  for (const std::string& item : items) entries.push_back({item});
  return entries;
}

Lines new_section(const std::string& name, const Additions::mapped_type& lists) {
  Entries entries;
  for (const auto& [key, items] : lists) entries.push_back(JsonText::member(key, "[]", list_entries(items)));
  return JsonText::member(name, "{}", entries);
}

std::vector<Insertion> plan(const JsonText& policy, const Additions& additions) {
  std::vector<Insertion> insertions;
  Entries sections;
  for (const auto& [name, lists] : additions) {
    const auto section = policy.find(policy.root(), name);
    if (!section) {
      sections.push_back(new_section(name, lists));
      continue;
    }
    Entries missing;
    for (const auto& [key, items] : lists) {
      if (const auto list = policy.find(*section, key)) {
        insertions.push_back(policy.insert(*list, list_entries(items)));
      } else {
        missing.push_back(JsonText::member(key, "[]", list_entries(items)));
      }
    }
    if (!missing.empty()) insertions.push_back(policy.insert(*section, missing));
  }
  if (!sections.empty()) insertions.push_back(policy.insert(policy.root(), sections));
  std::ranges::sort(insertions, {}, &Insertion::offset);
  return insertions;
}

std::string new_policy(const Additions& additions) {
  Entries entries{{R"("version": 1)"}};
  for (const auto& [name, lists] : additions) entries.push_back(new_section(name, lists));
  return "{\n  " + join(JsonText::with_commas(entries, false), "\n  ") + "\n}\n";
}

bool is_policy(std::string_view text, const std::string& file) {
  try {
    parse_document(text, file, Layer::user);
    return true;
  } catch (const PolicyError&) {
    return false;
  }
}

}  // namespace

PolicyPatch add_to_policy(const std::optional<std::string>& text, const std::string& file,
                          const Additions& additions) {
  std::string result = text.value_or("");
  if (additions.empty()) return {result, ""};
  if (contains(result, '\0'))
    throw PolicyError(printable(file) + ": is UTF-16, which a diff cannot change; save it as UTF-8");
  const auto insertions =
      text ? plan(JsonText(*text), additions) : std::vector<Insertion>{{0, new_policy(additions)}};
  for (std::size_t i = insertions.size(); i-- > 0;) result.insert(insertions[i].offset, insertions[i].text);
  return {result, unified_diff(printable(file), text, result)};
}

PolicyPatch turn_on_dialogs(const std::optional<std::string>& text, const std::string& file) {
  std::string result = text.value_or(new_policy({}));
  if (contains(result, '\0') || !is_policy(result, file)) return {result, ""};
  const JsonText policy(result);
  const Entries setting{{R"("dialog": true)"}};
  const auto section = policy.find(policy.root(), "approvals");
  if (section && policy.find(*section, "dialog")) return {result, ""};
  const Insertion insertion =
      section ? policy.insert(*section, setting)
              : policy.insert(policy.root(), {JsonText::member("approvals", "{}", setting)});
  result.insert(insertion.offset, insertion.text);
  // Sandbox-runtime's settings pass for a policy, but take no key of ours.
  if (!is_policy(result, file)) return {text.value_or(""), ""};
  return {result, unified_diff(printable(file), text, result)};
}

}  // namespace sbx
