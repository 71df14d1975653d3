#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/environment.hpp"
#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx::ctl {

/// One file of policy/catalogue/agents, which docs/dev/catalogue.md describes.
struct Agent {
  std::string name;
  json::object data;

  [[nodiscard]] Fields fields() const { return Fields(data); }
  [[nodiscard]] Fields hooks() const { return fields().object("hooks"); }
  [[nodiscard]] std::string title() const { return fields().text("title"); }
  [[nodiscard]] std::string program() const { return fields().optional_text("program").value_or(name); }
  /// Where the user's own copy has its configuration.
  [[nodiscard]] std::string folder(const Environment& environment) const;
  /// Its program's real path; nothing if that is not on PATH.
  [[nodiscard]] std::optional<std::string> installed(const Environment& environment) const;
  /// A sentence if the installed version is older than the first that is known to have the hooks.
  [[nodiscard]] std::optional<std::string> outdated(const Environment& environment) const;
};

const std::vector<Agent>& agents();
/// Throws a UsageError that lists them.
const Agent& agent_named(const std::string& name);

/// The value below these keys, one after the other; null if there is none.
const json::value* value_at(const json::object& object, const std::vector<std::string>& keys);
/// JSON as people write it. Throws a runtime_error that names the file.
json::object parse_settings(std::string_view text, const std::string& file);
/// The text with each `{NAME}` replaced.
std::string filled(std::string text, const Environment& values);

}  // namespace sbx::ctl
