#include "daemon/ledger/recovery.hpp"

#include "daemon/loop/log.hpp"
#include "platform/posix/host_disk.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

namespace {

constexpr const char* promise_key = "owedResult";

void write_lost_result(const LedgerEntry& run, const Fields& details) {
  const Fields promise = details.object(promise_key);
  // An older file was removed when the run began, so this one is its real result.
  if (host_disk().exists(promise.text("file"))) return;
  RunResult result;
  result.run = run.run;
  result.session = run.session;
  result.confined = details.flag("confined");
  result.backend = result.confined ? promise.text("backend") : "none";
  result.policy = details.text("policy");
  result.profile = details.text("profile");
  result.notice = "The daemon died, so the command was killed. Its work may be half done.";
  result.noteworthy = true;
  ResultFile::again(promise.text("file"), static_cast<unsigned>(promise.integer("umask"))).write(result);
}

}  // namespace

void promise_result(json::object& entry, const ResultFile& file, const std::string& backend) {
  entry[promise_key] = {{"file", encode_bytes(file.path())}, {"umask", file.umask()}, {"backend", backend}};
}

void recover(const DaemonPaths& paths, Ledger& ledger) {
  remove_old_session_directories(paths);
  for (const LedgerEntry& run : ledger.take_lost_runs()) {
    json::object details;
    try {
      details = parse_object(run.details);
      if (details.contains(promise_key)) write_lost_result(run, Fields(details));
    } catch (const std::exception& error) {
      log_error("cannot write the result of " + run.run + ": " + error.what());
    }
    details.stable_erase(promise_key);
    details["run"] = run.run;
    details["verdict"] = run.verdict;
    ledger.record(EntryType::run, run.session, std::move(details));
  }
}

}  // namespace sbx
