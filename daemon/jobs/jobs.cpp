#include "daemon/jobs/jobs.hpp"

#include "platform/undo/undo_journal.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_ended = 256;
constexpr std::size_t max_ended_bytes = std::size_t{64} << 20U;

std::int64_t number_of(const Job& job) { return run_number(job.facts.run).value(); }

std::size_t weight_of(const Job& job) {
  std::size_t bytes = static_cast<std::size_t>(job.log().end() - job.log().start()) +
                      job.facts.command.size() + job.facts.restart.size();
  if (!job.result()) return bytes;
  for (const Violation& violation : job.result()->violations)
    bytes += sizeof violation + (2 * violation.target.size()) + violation.rule.size();
  return bytes;
}

RpcError why_unknown(const std::string& run, const std::vector<LedgerEntry>& entries,
                     bool is_from_earlier_life) {
  if (entries.empty())
    return {Fault::unknown_run, "no run " + printable(run, 80) + " is known; see: sbxctl ps --all"};
  const json::object details = parse_object(entries.back().details);
  const Fields entry(details);
  const std::string how =
      " (" + entry.text("outcome") + ", status " + std::to_string(entry.integer("exitCode")) + ")";
  if (!is_from_earlier_life)
    return {Fault::unknown_run,
            run + " has ended" + how + " and its output has expired; see: sbxctl log --run " + run};
  return {Fault::stale_run,
          run + " is stale: it is from an earlier life of the daemon" + how +
              (entry.has("restart") ? "; start it again with: " + printable(entry.text("restart"))
                                    : "; see: sbxctl log --run " + run)};
}

}  // namespace

void Jobs::add(const std::shared_ptr<Job>& job) { jobs_[number_of(*job)] = job; }

void Jobs::retire(const std::shared_ptr<Job>& job) {
  job->set_gone();
  auto& ended = ended_.at(job->is_detached() ? 0 : 1);
  std::size_t& bytes = ended_bytes_.at(job->is_detached() ? 0 : 1);
  ended.push_back(job);
  for (bytes += weight_of(*job); ended.size() > max_ended || bytes > max_ended_bytes; ended.pop_front()) {
    bytes -= weight_of(*ended.front());
    jobs_.erase(number_of(*ended.front()));
  }
}

void Jobs::use(const std::string& run, const Done& failed, const Use& then) {
  const std::int64_t number = run_number(run).value_or(0);
  if (const auto job = jobs_.find(number); job != jobs_.end() && job->second->facts.run == run)
    return then(*job->second);
  LedgerQuery query;
  query.run = run;
  query.type = EntryType::run;
  const auto page = std::make_shared<LedgerPage>();
  ledger_.use([page, query](Store& store) { *page = store.read(query); },
              [page, run, failed, earlier = ledger_.is_from_earlier_life(number)](const std::exception_ptr&) {
                guarded(failed, [&] { throw why_unknown(run, page->entries, earlier); });
              });
}

std::vector<std::shared_ptr<Job>> Jobs::list() const {
  std::vector<std::shared_ptr<Job>> jobs;
  jobs.reserve(jobs_.size());
  for (const auto& [number, job] : jobs_) jobs.push_back(job);
  return jobs;
}

}  // namespace sbx
