#include "daemon/ledger/store.hpp"

#include <fcntl.h>

#include <algorithm>

#include "platform/posix/files.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::int64_t application_id = 0x7362786c;  // "sbxl"

// An index also holds the entry's number, so each filter can be read in order without sorting.
constexpr const char* schema = R"sql(
  CREATE TABLE entries (number INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, type TEXT NOT NULL,
                        session TEXT NOT NULL, run TEXT NOT NULL, verdict TEXT NOT NULL, details TEXT NOT NULL);
  CREATE INDEX entries_by_time ON entries (time);
  CREATE INDEX entries_by_run ON entries (run);
  CREATE INDEX entries_by_session ON entries (session);
  CREATE INDEX entries_by_type ON entries (type, verdict);
  CREATE INDEX entries_by_session_and_type ON entries (session, type, verdict);
  CREATE TABLE running (run TEXT PRIMARY KEY, daemon TEXT NOT NULL, time INTEGER NOT NULL, session TEXT NOT NULL,
                        details TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE grants (id TEXT PRIMARY KEY, details TEXT NOT NULL);
  CREATE TABLE ids (reserved INTEGER NOT NULL);
  INSERT INTO ids VALUES (0);
)sql";

bool is_new(const sqlite::Database& database) {
  return database.number("SELECT count(*) FROM sqlite_master") == 0;
}

sqlite::Database open_database(const std::string& file) {
  // SQLite gives its side files the mode of this one.
  const Fd created = open_file(file, O_RDONLY | O_CREAT, 0600);
  const FileStatus status = status_of(created.get());
  // SQLite takes a file of one byte for an empty one, and would write over it.
  if (status.st_size == 1) throw sqlite::Damage("file is not a database");
  if ((status.st_mode & 0777U) != 0600) ::fchmod(created.get(), 0600);
  return sqlite::Database(file);
}

sqlite::Database open_ledger(const std::string& file) {
  sqlite::Database database = open_database(file);
  if (!is_new(database) && database.number("PRAGMA application_id") != application_id)
    throw sqlite::Damage("it is no ledger of sbx");
  if (const std::int64_t version = database.number("PRAGMA user_version"); version > Store::schema_version) {
    throw NewerLedger("it has version " + std::to_string(version) + ", from a newer sbx; upgrade sbx");
  }
  database.execute(
      // On macOS, a plain fsync leaves the data in the drive's cache.
      "PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA "
      "journal_size_limit = 8388608");
  database.transaction([&] {
    if (!is_new(database)) return;
    database.execute(schema);
    database.execute("PRAGMA user_version = " + std::to_string(Store::schema_version) +
                     "; PRAGMA application_id = " + std::to_string(application_id));
  });
  return database;
}

/// The part of a statement after FROM, with its values.
struct Selection {
  std::string sql;
  std::vector<sqlite::Value> values;

  void where(const char* condition, sqlite::Value value) {
    sql.append(values.empty() ? " WHERE " : " AND ").append(condition);
    values.push_back(std::move(value));
  }
};

Selection select(const LedgerQuery& query) {
  // Only runs have a verdict, and only with both columns fixed does the index give entries in order.
  const auto type = query.verdict ? query.type.value_or(EntryType::run) : query.type;
  const bool by_type = query.verdict || (type && type != EntryType::run);
  Selection selection{"entries NOT INDEXED", {}};
  if (by_type) selection.sql = "entries INDEXED BY entries_by_type";
  if (query.session)
    selection.sql =
        by_type ? "entries INDEXED BY entries_by_session_and_type" : "entries INDEXED BY entries_by_session";
  if (query.run) selection.sql = "entries INDEXED BY entries_by_run";
  if (query.run) selection.where("run = ?", *query.run);
  if (query.session) selection.where("session = ?", *query.session);
  if (type) selection.where("type = ?", std::string(name_of(*type)));
  if (by_type) selection.where("verdict = ?", query.verdict.value_or(""));
  if (query.since) selection.where("time >= ?", *query.since);
  if (query.until) selection.where("time <= ?", *query.until);
  return selection;
}

}  // namespace

Store::Store(const std::string& file, std::string daemon)
    : database_(open_ledger(file)),
      daemon_(std::move(daemon)),
      insert_(database_.prepare(
          "INSERT INTO entries (time, type, session, run, verdict, details) VALUES (?, ?, ?, ?, ?, ?)")),
      begin_run_(database_.prepare("INSERT OR REPLACE INTO running VALUES (?, ?, ?, ?, ?)")),
      end_run_(database_.prepare("DELETE FROM running WHERE run = ?")) {
  // Damage to the grants must show before anything is written.
  static_cast<void>(grants());
  database_.allow_checkpoints();
}

std::vector<LedgerEntry> Store::begun_runs() const {
  std::vector<LedgerEntry> runs;
  sqlite::Statement rows =
      database_.prepare("SELECT time, session, run, details FROM running WHERE daemon = ? ORDER BY time");
  for (rows.with({daemon_}); rows.step();)
    runs.push_back({0, rows.integer(0), EntryType::run, rows.text(1), rows.text(2), "unknown", rows.text(3)});
  return runs;
}

void Store::append(const std::vector<LedgerEntry>& entries) {
  database_.transaction([&] {
    for (const LedgerEntry& entry : entries) {
      if (entry.provisional) {
        begin_run_.with({entry.run, daemon_, entry.time, entry.session, entry.details}).run();
        continue;
      }
      insert_
          .with({entry.time, std::string(name_of(entry.type)), entry.session, entry.run, entry.verdict,
                 entry.details})
          .run();
      if (entry.type == EntryType::run || entry.type == EntryType::job) end_run_.with({entry.run}).run();
    }
  });
}

LedgerPage Store::read(const LedgerQuery& query) const {
  constexpr std::size_t page_entries = 2000;
  constexpr std::size_t page_bytes = std::size_t{1} << 20U;
  const std::int64_t newest = database_.number("SELECT max(number) FROM entries");
  // Numbers follow time, so the index on time turns a span into a range of numbers.
  std::int64_t after = query.after;
  if (query.since) {
    after = std::max(after,
                     database_.number("SELECT number - 1 FROM entries WHERE time >= ? ORDER BY time LIMIT 1",
                                      {*query.since}, newest));
  }
  Selection selection = select(query);
  selection.where(
      "number <= ?",
      !query.until ? newest
                   : database_.number("SELECT number FROM entries WHERE time <= ? ORDER BY time DESC LIMIT 1",
                                      {*query.until}));
  selection.where("number > ?", after);
  if (query.last) {
    const std::string first_left_out = "SELECT number FROM " + selection.sql +
                                       " ORDER BY number DESC LIMIT 1 OFFSET " + std::to_string(*query.last);
    selection.values.back() = database_.number(first_left_out, selection.values, after);
  }
  sqlite::Statement rows = database_.prepare(
      "SELECT number, time, type, session, run, verdict, details FROM " + selection.sql + " ORDER BY number");
  rows.with(selection.values);
  LedgerPage page;
  for (std::size_t bytes = 0; !page.more && rows.step();) {
    page.entries.push_back({rows.integer(0), rows.integer(1),
                            named<EntryType>(rows.text(2)).value_or(EntryType::policy), rows.text(3),
                            rows.text(4), rows.text(5), rows.text(6)});
    bytes += page.entries.back().details.size();
    page.more = page.entries.size() == page_entries || bytes >= page_bytes;
  }
  page.cursor = page.more ? page.entries.back().number : newest;
  return page;
}

void Store::prune(WallTime now) {
  // A bounded step, so that no call holds up the entries behind it for long.
  database_
      .prepare(
          "DELETE FROM entries WHERE number IN (SELECT number FROM entries ORDER BY number LIMIT 5000) "
          "AND (time < ? OR number <= (SELECT max(number) FROM entries) - ?)")
      .with({now - max_age, max_entries})
      .run();
}

std::int64_t Store::reserve_ids(std::int64_t count) {
  std::int64_t before = 0;
  database_.transaction([&] {
    before = database_.number("SELECT reserved FROM ids");
    database_.prepare("UPDATE ids SET reserved = ?").with({before + count}).run();
  });
  return before;
}

void Store::return_ids(std::int64_t used, std::int64_t reserved) {
  database_.prepare("UPDATE ids SET reserved = ? WHERE reserved = ?").with({used, reserved}).run();
}

std::vector<Grant> Store::grants() const {
  std::vector<Grant> grants;
  for (sqlite::Statement rows = database_.prepare("SELECT details FROM grants ORDER BY rowid");
       rows.step();) {
    try {
      const json::object details = parse_object(rows.text(0));
      grants.push_back(read_grant(Fields(details)));
    } catch (const RpcError& error) {
      throw sqlite::Damage(error.what());
    }
  }
  return grants;
}

void Store::durably(const std::string& sql, const std::vector<sqlite::Value>& values) {
  database_.execute("PRAGMA synchronous = FULL");
  database_.prepare(sql).with(values).run();
  database_.execute("PRAGMA synchronous = NORMAL");
}

void Store::save_grant(const Grant& grant) {
  json::object details = to_json(grant);
  if (grant.identity != 0) details["identity"] = static_cast<std::int64_t>(grant.identity);
  durably("INSERT INTO grants VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET details = excluded.details",
          {grant.id, json_line(std::move(details))});
}
void Store::erase_grant(const std::string& id) { durably("DELETE FROM grants WHERE id = ?", {id}); }

}  // namespace sbx
