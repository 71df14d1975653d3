#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policy/commands/command.hpp"
#include "policy/commands/declared_call.hpp"
#include "protocol/messages/output_shape.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx {

/// A client may have this much input on its way to one run, sent and not yet acknowledged.
constexpr std::size_t max_pending_input = std::size_t{1} << 20U;

struct TerminalSize {
  std::uint16_t rows = 24;
  std::uint16_t columns = 80;
};

struct RunRequest {
  SessionRequest session;  ///< Its directory and environment are also the run's.
  Command command;
  unsigned umask = 022;
  std::optional<double> timeout;
  bool has_input = false;                  ///< Else the command reads end of file at once.
  bool merge_output = false;               ///< Standard error joins standard output, which keeps their order.
  std::optional<DeclaredCall> declared{};  ///< In place of `command`.
  bool unsandboxed = false;
  std::string reason{};                    ///< Why it must leave the sandbox.
  std::optional<OutputLimits> shape{};     ///< Asks for output that is fit for a model.
  std::optional<TerminalSize> terminal{};  ///< Asks for a new pseudo-terminal in place of pipes.
  bool background = false;                 ///< It outlives its client, and its output goes to its log.
  std::optional<std::string>
      result_file{};  ///< Where the daemon writes the result of a run in the background.
};

json::object to_json(const RunRequest& request);
RunRequest read_run_request(const Fields& fields);

/// The fields `rows` and `columns`.
TerminalSize read_terminal_size(const Fields& fields);
/// The field `values`.
TemplateValues read_values(const Fields& fields);
json::object to_json(const TemplateValues& values);

/// The field `reason`: an agent's own words, which a person will read.
std::string read_reason(const Fields& fields);

}  // namespace sbx
