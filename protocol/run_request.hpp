#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/session_request.hpp"
#include "policy/commands/command.hpp"

namespace sbx {

/// A client may have this much input on its way to one run, sent and not yet acknowledged.
constexpr std::size_t max_pending_input = std::size_t{1} << 20U;

struct RunRequest {
  SessionRequest session;  ///< Its directory and environment are also the run's.
  Command command;
  unsigned umask = 022;
  std::optional<double> timeout;
  bool has_input = false;     ///< Else the command reads end of file at once.
  bool merge_output = false;  ///< Standard error joins standard output, which keeps their order.
};

json::object to_json(const RunRequest& request);
RunRequest read_run_request(const Fields& fields);

}  // namespace sbx
