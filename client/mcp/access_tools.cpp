// The tools that tell what may be reached, ask for more, and tell what was changed.

#include "client/mcp/call.hpp"
#include "client/sbxctl/commands/undo_selection.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_request.hpp"
#include "protocol/rpc/bytes.hpp"

#include <algorithm>

namespace sbx::mcp {
namespace {

json::object access_params(const Call& call) {
  json::object params = sbx::to_json(call.session.request());
  const std::string operation = call.arguments.text("operation");
  const std::string target = call.arguments.text("target");
  const bool is_in_home = operation != "command" && (target == "~" || target.starts_with("~/"));
  params["operation"] = operation;
  params["target"] = encode_bytes(is_in_home ? call.session.path_of(target) : target);
  return params;
}

/// How far a run was kept. While it goes on, its journal alone tells.
Undoable kept_of(Client& client, const Fields& job) {
  if (job.text("state") != "ended") return Undoable::unchanged;
  const json::object ended = client.call("run.wait", {{"run", job.text("run")}});
  const RunResult result = read_run_result(Fields(ended).object("result"));
  return result.outcome == Outcome::lost || result.attempts == 0 ? Undoable::unchanged : result.undo;
}

}  // namespace

void check_access(Call& call) {
  call.await("policy.check", access_params(call), [&call](const Fields& check) {
    const bool is_asked = check.optional_text("decision") == "ask";
    const std::string refusal = is_asked ? "Needs the user's yes: " : "Refused: ";
    call.answer = {
        .facts = check.raw(),
        .notice = printable((check.flag("allowed") ? "Allowed: " : refusal) + check.text("operation") + " " +
                            check.text("target") + ": " + check.text("rule"))};
  });
}

void request_access(Call& call) {
  json::object params = access_params(call);
  params["reason"] = read_reason(call.arguments);
  call.status = "waiting for the user";
  call.await("access.request", std::move(params), [&call](const Fields& ruling) {
    const bool granted = ruling.flag("granted");
    call.answer = {
        .facts = ruling.raw(),
        .notice = (granted ? "Granted: " : "Not granted: ") + printable(ruling.text("explanation")),
        .failed = !granted};
  });
}

// There are no diffs: they would read files outside the sandbox, whatever the policy now says of them.
void list_changes(Call& call) {
  constexpr std::size_t most = 200;
  const json::object shown = call.session.find_job(call.client, call.arguments.text("run"));
  const Fields job(shown);
  ctl::UndoSelection selection(call.client, job.text("run"), kept_of(call.client, job));
  if (const auto path = call.arguments.optional_text("path")) {
    const std::string spelt = tidy_path(call.session.path_of(*path));
    selection.options.paths = {spelt, real_entry(host_disk(), spelt)};
  }
  Answer answer{.facts = selection.listing(false)};
  json::array& changes = answer.facts["changes"].as_array();
  const std::size_t count = changes.size();
  const auto is_folded = [](const json::value& change) { return change.as_object().contains("folded"); };
  changes.erase(std::remove_if(changes.begin(), changes.end(), is_folded), changes.end());
  changes.resize(std::min(changes.size(), most));
  const std::size_t unlisted = count - changes.size();
  answer.facts["unlistedChanges"] = unlisted;
  answer.notice = job.text("run") + " changed " + counted(count, "path") +
                  (job.text("state") == "ended" ? "." : " so far.") +
                  (unlisted != 0 ? " Not all are listed; give a path for others." : "");
  call.answer = std::move(answer);
}

}  // namespace sbx::mcp
