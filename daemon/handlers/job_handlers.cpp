#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

json::object describe_job(const Broker& broker, const Job& job) {
  const auto run = broker.runs.find(job.facts.run);
  const bool is_active = run && run->is_active();
  json::object shown{{"run", job.facts.run},
                     {"session", job.facts.session},
                     {"command", encode_bytes(job.facts.command)},
                     {"state", is_active ? state_of(*run) : "ended"},
                     {"background", job.facts.background},
                     {"terminal", job.facts.terminal},
                     {"started", format_time(job.facts.started)},
                     {"stale", is_active && !run->staleness().empty()},
                     {"logStart", job.log().start()},
                     {"logEnd", job.log().end()}};
  if (job.facts.terminal) shown["modes"] = job.modes().entering();
  if (const auto& result = job.result()) {
    shown["outcome"] = name_of(result->outcome);
    shown["exitCode"] = result->exit_code;
  }
  return shown;
}

void require_current(const Broker& broker, const Job& job) {
  const std::string& id = job.facts.run;
  const auto run = broker.runs.find(id);
  if (!run || !run->is_active() || run->staleness().empty()) return;
  throw RpcError(Fault::stale_run, id + " is stale: " + std::string(run->staleness()) +
                                       "; to start it again: sbxctl kill " + id +
                                       (job.facts.restart.empty() ? ", and run its command again"
                                                                  : " && " + printable(job.facts.restart)));
}

json::object read_log(const Job& job, std::int64_t offset) {
  constexpr std::size_t most = std::size_t{256} << 10U;
  const JobLog& log = job.log();
  const std::int64_t start = std::clamp(offset, log.start(), log.end());
  const std::string bytes = log.read(start, most);
  const std::int64_t next = start + std::ssize(bytes);
  json::object page{{"offset", start},
                    {"next", std::max(next, offset)},
                    {"dropped", std::max<std::int64_t>(start - offset, 0)},
                    {"more", next < log.end()},
                    {"ended", job.is_gone() && next == log.end()}};
  page["data"] = encode_bytes(bytes);
  return page;
}

}  // namespace

const char* state_of(const Run& run) {
  if (run.approvals().is_waiting()) return "waiting";
  return run.job()->is_detached() ? "job" : "running";
}

namespace handle {

void list_runs(Broker& broker, const Fields& params, const Responder& responder) {
  const auto session = params.optional_text("session");
  json::array runs;
  for (const auto& job : broker.jobs.list()) {
    const auto run = broker.runs.find(job->facts.run);
    if (session.value_or(job->facts.session) == job->facts.session &&
        (params.flag("ended") || (run && run->is_active())))
      runs.push_back(describe_job(broker, *job));
  }
  responder.reply({{"runs", std::move(runs)}});
}

void show_run(Broker& broker, const Fields& params, const Responder& responder) {
  broker.jobs.use(params.text("run"), responder.then(), [&](const Job& job) {
    if (params.flag("currentPolicy")) require_current(broker, job);
    responder.reply(describe_job(broker, job));
  });
}

void read_logs(Broker& broker, const Fields& params, const Responder& responder) {
  const std::int64_t offset = params.has("offset") ? params.integer("offset") : 0;
  broker.jobs.use(params.text("run"), responder.then(), [&](Job& found) {
    found.watch(responder.connection(), [responder, offset, follow = params.flag("follow")](const Job& job) {
      if (follow && offset >= job.log().end() && !job.is_gone()) return false;
      responder.reply(read_log(job, offset));
      return true;
    });
  });
}

void watch_run(Broker& broker, const Fields& params, const Responder& responder) {
  const std::int64_t after = params.has("after") ? params.integer("after") : 0;
  broker.jobs.use(params.text("run"), responder.then(), [&](Job& found) {
    found.watch(responder.connection(), [&broker, responder, after](const Job& job) {
      if (job.version() <= after && !job.is_gone()) return false;
      const auto run = broker.runs.find(job.facts.run);
      responder.reply(
          {{"version", job.version()},
           {"ended", job.is_gone()},
           {"output", encode_bytes(job.latest())},
           {"hosts", encode_bytes(run ? run->network().hosts() : std::vector<std::string>())},
           {"logins", encode_bytes(run ? run->network().logins().used() : std::vector<std::string>())}});
      return true;
    });
  });
}

void wait_for_run(Broker& broker, const Fields& params, const Responder& responder) {
  broker.jobs.use(params.text("run"), responder.then(), [&](Job& found) {
    found.watch(responder.connection(), [responder](const Job& job) {
      // A run in the background is waited for as its client would have. Of another, what it left is the job.
      const bool has_returned = job.facts.background && job.result() && job.result()->left_running != 0;
      if (!job.is_gone() && !has_returned) return false;
      responder.reply({{"result", to_json(*job.result())}});
      return true;
    });
  });
}

}  // namespace handle

}  // namespace sbx
