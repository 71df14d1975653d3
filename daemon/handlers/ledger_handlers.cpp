#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx::handle {
namespace {

LedgerQuery read_query(const Fields& params) {
  const auto time = [&](const char* key) -> std::optional<WallTime> {
    if (!params.has(key)) return std::nullopt;
    if (const auto parsed = parse_time(params.text(key), wall_time_now())) return parsed;
    Fields::fail(key, "must be an age such as 15m, or a time such as 2026-01-31T09:30");
  };
  LedgerQuery query;
  query.session = params.optional_text("session");
  query.run = params.optional_text("run");
  if (params.has("verdict")) query.verdict = name_of(params.choice<Verdict>("verdict"));
  if (params.has("type")) query.type = params.choice<EntryType>("type");
  query.since = time("since");
  query.until = time("until");
  if (params.has("after")) query.after = params.integer("after");
  if (params.has("last")) query.last = params.integer("last");
  return query;
}

json::object to_json(const LedgerEntry& entry) {
  json::object object{{"entry", entry.number},
                      {"time", format_time(entry.time)},
                      {"type", name_of(entry.type)},
                      {"session", entry.session}};
  if (!entry.run.empty()) object["run"] = entry.run;
  if (!entry.verdict.empty()) object["verdict"] = entry.verdict;
  const json::object details = parse_object(entry.details);
  object.insert(details.begin(), details.end());
  return object;
}

}  // namespace

void read_ledger(Broker& broker, const Fields& params, const Responder& responder) {
  const auto result = std::make_shared<json::object>();
  broker.ledger.use(
      [result, query = read_query(params)](Store& store) {
        const LedgerPage page = store.read(query);
        json::array entries;
        for (const LedgerEntry& entry : page.entries) entries.push_back(to_json(entry));
        *result = {{"cursor", page.cursor}, {"more", page.more}};
        (*result)["entries"] = std::move(entries);
      },
      responder.then([&broker, result, responder] {
        if (const std::string problem = broker.ledger.problem(); !problem.empty())
          (*result)["problem"] = printable(problem);
        responder.reply(std::move(*result));
      }));
}

}  // namespace sbx::handle
