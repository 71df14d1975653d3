#include "policy/import/draft.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx::importing {
namespace {

std::string json_list(std::vector<std::string> items) {
  for (std::string& item : items) item = json_string(item);
  constexpr std::size_t longest_on_one_line = 70;
  const std::string line = join(items, ", ");
  if (line.size() <= longest_on_one_line) return "[" + line + "]";
  return "[\n      " + join(items, ",\n      ") + "\n    ]";
}

/// Notes become comments, which a line break in a key or a path must not end.
std::string note(const std::string& kind, const std::string& subject, const std::string& text) {
  return kind + ": " + printable(subject, 200) + ": " + printable(text);
}

}  // namespace

Draft::Draft(std::string format, std::string profile, Review review)
    : format_(std::move(format)), profile_(std::move(profile)), review_(review) {}

Draft::Value& Draft::value_of(const std::string& setting) {
  const std::size_t dot = setting.find('.');
  return sections_[setting.substr(0, dot)][setting.substr(dot + 1)];
}

void Draft::add(const std::string& setting, const std::string& item) {
  Value& list = value_of(setting);
  if (list.seen.insert(item).second) list.items.push_back(item);
}

std::vector<std::string> Draft::remove(const std::string& setting,
                                       const std::function<bool(const std::string&)>& picks) {
  Value& list = value_of(setting);
  std::vector<std::string> removed;
  for (std::string& item : std::exchange(list.items, {})) {
    if (picks(item)) list.seen.erase(item);
    (list.seen.contains(item) ? list.items : removed).push_back(std::move(item));
  }
  return removed;
}

void Draft::set_text(const std::string& setting, const std::string& text) {
  value_of(setting).scalar = json_string(text);
}

void Draft::set_flag(const std::string& setting, bool flag) {
  value_of(setting).scalar = flag ? "true" : "false";
}

void Draft::wider(const std::string& subject, const std::string& how) {
  widenings_.push_back(note("wider", subject, how));
}

void Draft::narrower(const std::string& subject, const std::string& how) {
  other_notes_.push_back(note("narrower", subject, how));
}

void Draft::no_equivalent(const std::string& subject, const std::string& why) {
  other_notes_.push_back(note("no equivalent", subject, why));
}

void Draft::remark(const std::string& subject, const std::string& text) {
  other_notes_.push_back(note("note", subject, text));
}

void Draft::wider_if_reviewed(const JsonNode& node, const std::string& how) {
  if (review_ == Review::none)
    node.fail(how + "; to accept that, convert the file with `sbxctl policy import`");
  wider(node.path, how);
}

void Draft::cannot_enforce(const JsonNode& node, const std::string& why) {
  losses_.push_back(printable(node.place()) + ": " + printable(node.path, 200) +
                    ": sbx cannot enforce this: " + printable(why, 400));
}

void Draft::unknown_key(const JsonNode& node, const std::vector<std::string>& known) {
  // JSON has no comments, so people make keys of them.
  if (node.type == JsonNode::Type::string &&
      (node.key.starts_with("//") || lower_case(node.key).ends_with("comment")))
    return;
  losses_.push_back(printable(node.place()) + ": " + printable(node.path, 200) +
                    ": unknown key in settings of " + format_ +
                    ", which may be a restriction; the nearest valid one is " + nearest(node.key, known));
}

std::string Draft::written(const Section& section, bool is_credentials) {
  std::vector<std::string> members;
  std::vector<std::string> variables;
  for (const auto& [key, value] : section) {
    const bool is_variable = is_credentials && key.starts_with("env.");
    (is_variable ? variables : members)
        .push_back(json_string(key.substr(is_variable ? 4 : 0)) + ": " +
                   (value.scalar.empty() ? json_list(value.items) : value.scalar));
  }
  if (!variables.empty()) members.push_back("\"env\": { " + join(variables, ", ") + " }");
  return "{\n    " + join(members, ",\n    ") + "\n  }";
}

Imported Draft::finish() const {
  if (!losses_.empty()) {
    constexpr std::size_t most_shown = 10;
    std::vector<std::string> shown = losses_;
    shown.resize(std::min(shown.size(), most_shown));
    throw PolicyError(join(shown, ". ") + ". To go without, take " + (losses_.size() == 1 ? "it" : "these") +
                      " out of a copy of the file" +
                      (review_ == Review::none ? R"(. If this is a policy of sbx, add "version": 1)" : ""));
  }
  Imported imported{format_, "// Imported from the settings of " + format_ + ".\n", widenings_};
  imported.notes.insert(imported.notes.end(), other_notes_.begin(), other_notes_.end());
  imported.notes.push_back(note("narrower", "sbx's guards",
                                "credentials, code that runs later, git's hooks and configuration, Unix "
                                "sockets and secret variables stay guarded unless a rule names them"));
  for (const std::string& line : imported.notes) imported.policy += "// " + line + "\n";
  imported.policy += "{\n  \"version\": 1,\n  \"extends\": " + json_string(profile_);
  for (const auto& [name, section] : sections_) {
    imported.policy += ",\n  " + json_string(name) + ": " + written(section, name == "credentials");
  }
  imported.policy += "\n}\n";
  return imported;
}

}  // namespace sbx::importing
