#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "client/mcp/parameters.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx::mcp {

struct Call;

/// Starts a call whose arguments fit. It answers it, or says what it awaits, or throws.
using Work = void(Call&);
Work run_command, start_job, read_job, wait_job, stop_job, check_access, request_access, list_changes;

struct Tool {
  std::string name;
  Work* work;
  std::string description;
  Parameters parameters;
  bool only_reads = false;
};

/// The tools and fields that are of use under one policy. This only spares a model calls that must fail:
/// the daemon judges each call all the same.
struct McpTools {
  std::vector<Tool> tools;
  std::map<std::string, Parameters> declared;  ///< The values of each declared command that can run.

  /// Null if it is not offered.
  [[nodiscard]] const Tool* find(std::string_view name) const;
  [[nodiscard]] std::string names() const;
  /// The result of `tools/list`.
  [[nodiscard]] json::object listing() const;
};

/// From the result of `policy.show`, the text of `session.describe`, and where commands start.
McpTools make_offer(const Fields& policy, const std::string& description, const std::string& directory);
/// Whether any policy has a tool of that name.
bool is_tool(std::string_view name);

}  // namespace sbx::mcp
