#include "daemon/admission/guard.hpp"

#include <algorithm>

#include "daemon/loop/log.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

std::string question_line(const Session& session, const RunSpec& spec, const std::string& run) {
  json::object question{{"version", 1},
                        {"run", run},
                        {"session", session.name()},
                        {"workspace", encode_bytes(session.source().workspace())},
                        {"cwd", encode_bytes(spec.directory())},
                        {"command", encode_bytes(spec.text)},
                        {"unsandboxed", spec.is_outside},
                        {"reason", encode_bytes(spec.request.reason)}};
  if (spec.request.declared) question["declared"] = spec.request.declared->name;
  if (spec.called) question["action"] = spec.called->name;
  return json_line(question);
}

Opinion failure(const std::string& clause) {
  log_error("the guard failed: " + clause);
  return {Clearance::ask, clause, true};
}

Opinion read_opinion(const HelperProcess::Reply& reply) {
  if (!reply.failure.empty()) return failure(reply.failure);
  const std::string said = mask_secrets(reply.said).text;
  const std::size_t end = std::min(said.find_first_of(" \t\r\n:"), said.size());
  const auto clearance = named<Clearance>(said.substr(0, end));
  if (!clearance) return failure("it printed none of allow, ask and deny");
  return {*clearance, printable(trim(std::string_view(said).substr(std::min(end + 1, said.size()))), 400)};
}

}  // namespace

Guard::Guard(EventLoop& loop, Children& children, const Session& session, const RunSpec& spec,
             const std::string& run, Callback answered)
    : rules_(session.policy().commands.guard), answered_(std::move(answered)), later_(loop) {
  try {
    process_.emplace(loop, children, session.sandbox(), *rules_.program, session.outside_environment(),
                     question_line(session, spec, run), rules_.seconds(),
                     [this](const HelperProcess::Reply& reply) { hear(reply); });
  } catch (const std::exception& error) {
    later_.start({}, [this, why = std::string(error.what())] { hear({"", printable(why, 400)}); });
  }
}

void Guard::hear(const HelperProcess::Reply& reply) {
  opinion_ = read_opinion(reply);
  process_.reset();
  Callback(std::move(answered_))();
}

void Guard::give_up() {
  process_.reset();
  later_.stop();
  if (!opinion_) opinion_ = Opinion{Clearance::ask, "the run was ended before it answered", true};
}

}  // namespace sbx
