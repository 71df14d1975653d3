#pragma once

#include "daemon/ledger/ledger.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "platform/results/result_file.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

/// Adds to a run's provisional entry that its result is owed to this file.
void promise_result(json::object& entry, const ResultFile& file, const std::string& backend);

/// Clears up after an earlier life of this daemon: records its runs as lost, writes the result files that it
/// owed, and removes its sessions' directories.
void recover(const DaemonPaths& paths, Ledger& ledger);

}  // namespace sbx
