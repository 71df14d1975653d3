#pragma once

#include <optional>
#include "policy/commands/command_template.hpp"
#include "policy/json/json_node.hpp"
#include "policy/names.hpp"

namespace sbx {

enum class ValueType : std::uint8_t { word, line, text, integer, choice };

template <>
struct Names<ValueType> {
  static constexpr std::array list{"word", "line", "text", "integer", "choice"};
};

struct ActionValue {
  ValueType type = ValueType::word;
  std::vector<std::string> choices{};
  std::size_t max_bytes = 0;
  std::optional<std::string> otherwise{};  ///< If there is none, the value must be given.

  bool operator==(const ActionValue&) const = default;
};

/// One thing that a confined command may have done outside the sandbox.
struct HostAction {
  std::vector<std::string> run;  ///< A program and its arguments, with placeholders. No shell reads them.
  std::map<std::string, ActionValue> values;
  std::string description;
  bool ask = false;
  bool takes_input = false;
  double timeout = 120;
  int per_minute = 10;

  /// The program and its arguments. Throws a CallError.
  [[nodiscard]] std::vector<std::string> fill(const std::string& name, const TemplateValues& given) const;
  /// As in `sbxctl action notify --value text=LINE`.
  [[nodiscard]] std::string usage(const std::string& name) const;
  bool operator==(const HostAction&) const = default;
};

/// The value of a policy's `actions`. Throws a PolicyError that names the place.
std::map<std::string, HostAction> read_host_actions(const JsonNode& node);

}  // namespace sbx
