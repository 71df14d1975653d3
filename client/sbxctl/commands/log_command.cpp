
#include <chrono>
#include <thread>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "policy/files/undoable.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

std::string summarise(const Fields& entry) {
  const std::string type = entry.text("type");
  const auto text = [&](const char* key) { return printable(entry.bytes(key), 300); };
  const auto took = [&] { return std::to_string(entry.integer("durationMs")) + " ms"; };
  if (type == "run") {
    return text("outcome") + " " + std::to_string(entry.integer("exitCode")) + ", " + text("verdict") +
           (entry.has("confined") && !entry.flag("confined") ? ", unsandboxed, " : ", ") +
           (entry.has("undo") && entry.choice<Undoable>("undo") > Undoable::unchanged ? "changed files, "
                                                                                      : "") +
           (entry.has("redacted") ? "redacted " + printable(join(entry.texts("redacted"), " "), 200) + ", "
                                  : "") +
           took() + ": " +
           (entry.has("action") ? "action " + text("action") + " for " + text("caller") + ": " : "") +
           text("command");
  }
  if (type == "guard") {
    return text("opinion") + " (" + text("mode") + (text("reason").empty() ? "" : ": " + text("reason")) +
           "), " + text("outcome") + " " + std::to_string(entry.integer("exitCode")) + ": " + text("command");
  }
  if (type == "job") return "the last of its processes ended after " + took();
  if (type == "policy") return "read under the profile " + text("profile");
  if (type == "traffic") {
    const auto count = [&](const char* key, const char* noun) {
      return counted(static_cast<std::uint64_t>(entry.integer(key)), noun);
    };
    return text("target") + ": " + count("connections", "connection") + ", " + count("bytesSent", "byte") +
           " sent, " + count("bytesReceived", "byte") + " received";
  }
  const std::string act = text("operation") + " " + text("target");
  if (type == "credential")
    return act + ", with " + text("source") + ": " +
           counted(static_cast<std::uint64_t>(entry.integer("count")), "time");
  if (type == "refusal")
    return act + (text("program").empty() ? "" : " (" + text("program") + ")") + ": " + text("rule") + "; " +
           text("approval");
  if (type == "question")
    return text("id") + " " + act + ": " + text("answer") + ", by " + text("decidedBy") + " after " + took();
  return text("id") + " " + text("effect") + " " + act + ", " + text("scope") + ": " + text("change") +
         " by " + text("decidedBy");
}

void print_entry(const Fields& entry) {
  const std::string run = entry.has("run") ? " " + entry.text("run") : "";
  print_line(entry.text("time") + " " + entry.text("session") + run + " " + entry.text("type") + " " +
             summarise(entry));
}

std::optional<std::int64_t> limit_of(const Arguments& arguments) {
  constexpr std::int64_t one_screen = 50;
  const auto given = arguments.get("--limit");
  if (!given)
    return arguments.has("--json") || arguments.has("--since") ? std::nullopt : std::optional(one_screen);
  const auto limit = parse_number<std::uint32_t>(*given);
  if (!limit) throw UsageError("--limit takes a whole number");
  return *limit;
}

}  // namespace

int show_log(const Arguments& arguments) {
  constexpr std::chrono::milliseconds between_looks{100};
  json::object query = given_options(arguments, {"session", "run", "verdict", "type", "since", "until"});
  if (const auto limit = limit_of(arguments)) query["last"] = *limit;
  Client client = connect(Socket::admin);
  for (bool first = true;; first = false) {
    const json::object reply = client.call("ledger.read", query);
    const Fields page(reply);
    if (first && page.has("problem")) tell(page.text("problem"));
    for (const Fields& entry : page.objects("entries")) present(arguments, entry.raw(), print_entry);
    if (!page.flag("more") && !arguments.has("--follow")) return 0;
    if (!page.flag("more")) std::this_thread::sleep_for(between_looks);
    query.erase("last");
    query["after"] = page.integer("cursor");
  }
}

}  // namespace sbx::ctl
