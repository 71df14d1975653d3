#include "protocol/messages/run_result.hpp"

#include <boost/json/value.hpp>

#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

json::object output_json(const ShapedOutput& output) {
  return {{"file", encode_bytes(output.file)},
          {"savedBytes", output.saved_bytes},
          {"truncated", output.was_cut()},
          {"totalBytes", output.cuts.total_bytes},
          {"totalLines", output.cuts.total_lines},
          {"omittedBytes", output.cuts.omitted_bytes},
          {"omittedLines", output.cuts.omitted_lines},
          {"shortenedLines", output.cuts.shortened_lines}};
}

ShapedOutput read_output(const Fields& fields) {
  return {{.total_bytes = fields.integer("totalBytes"),
           .total_lines = fields.integer("totalLines"),
           .omitted_lines = fields.integer("omittedLines"),
           .shortened_lines = fields.integer("shortenedLines"),
           .omitted_bytes = fields.integer("omittedBytes")},
          fields.text("file"),
          fields.integer("savedBytes")};
}

}  // namespace

json::object to_json(const RunResult& result) {
  json::array violations;
  for (const Violation& violation : result.violations) violations.push_back(to_json(violation));
  json::object object{{"run", result.run},
                      {"session", result.session},
                      {"outcome", name_of(result.outcome)},
                      {"exitCode", result.exit_code},
                      {"attempts", result.attempts},
                      {"backend", result.backend},
                      {"confined", result.confined},
                      {"policy", result.policy},
                      {"profile", result.profile},
                      {"verdict", name_of(result.verdict)},
                      {"violations", std::move(violations)},
                      {"unlistedViolations", result.unlisted_violations},
                      {"leftRunning", result.left_running},
                      {"inputConsumed", result.input_consumed},
                      {"notice", result.notice},
                      {"noteworthy", result.noteworthy}};
  if (result.signal != 0) object["signal"] = result.signal;
  if (!result.writable.empty()) object["writable"] = encode_bytes(result.writable);
  if (result.undo != Undoable::off) object["undo"] = name_of(result.undo);
  if (result.output) object["output"] = output_json(*result.output);
  return object;
}

RunResult read_run_result(const Fields& fields) {
  std::vector<Violation> violations;
  for (const Fields& violation : fields.objects("violations"))
    violations.push_back(read_violation(violation));
  return {.run = fields.text("run"),
          .session = fields.text("session"),
          .outcome = fields.choice<Outcome>("outcome"),
          .exit_code = fields.small_integer("exitCode"),
          .signal = fields.has("signal") ? fields.small_integer("signal") : 0,
          .attempts = fields.small_integer("attempts"),
          .backend = fields.text("backend"),
          .confined = fields.flag("confined"),
          .policy = fields.text("policy"),
          .profile = fields.text("profile"),
          .verdict = fields.choice<Verdict>("verdict"),
          .violations = std::move(violations),
          .unlisted_violations = fields.integer("unlistedViolations"),
          .writable = fields.texts("writable"),
          .left_running = fields.small_integer("leftRunning"),
          .input_consumed = fields.integer("inputConsumed"),
          .notice = fields.text("notice"),
          .noteworthy = fields.flag("noteworthy"),
          .output = fields.has("output") ? std::optional(read_output(fields.object("output"))) : std::nullopt,
          .undo = fields.has("undo") ? fields.choice<Undoable>("undo") : Undoable::off};
}

}  // namespace sbx
