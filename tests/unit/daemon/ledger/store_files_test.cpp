// Which files the ledger's store opens, and what it does with the others.

#include <future>

#include "daemon/ledger/ledger.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/project_file.hpp"
#include "tests/unit/support/scratch_ledger.hpp"

namespace sbx {
namespace {

struct LedgerFile : ScratchLedger {
  [[nodiscard]] std::string bytes() const { return try_read_file(file()).value(); }
  void replace(std::string_view text) const {
    write_all(open_file(file(), O_WRONLY | O_CREAT | O_TRUNC, 0600).get(), text);
  }

  /// Why it was refused. Also checks that no byte has changed.
  [[nodiscard]] std::string refusal() const {
    const std::string before = bytes();
    std::string message = "it was opened";
    try {
      static_cast<void>(open());
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    const bool untouched = bytes() == before;
    CHECK(untouched);
    return message;
  }
};

}  // namespace

TEST_CASE_METHOD(LedgerFile, "a ledger and its side files are private", "[ledger]") {
  replace("");
  ::chmod(file().c_str(), 0644);
  const Store store = open();
  for (const char* suffix : {"", "-wal", "-shm"})
    CHECK((status_of(open_file(file() + suffix, O_RDONLY).get()).st_mode & 0777U) == 0600);
}

TEST_CASE_METHOD(LedgerFile, "a ledger of version 1 keeps opening", "[ledger]") {
  execute(project_file("fixtures/ledger-v1.sql"));
  Store store = open();
  LedgerQuery query;
  query.session = "app";
  query.verdict = "denied";
  const LedgerEntry denied = store.read(query).entries.at(0);
  CHECK(denied.run == "r1");
  CHECK(parse_object(denied.details).at("command") == "echo hi; touch ~/.notes/a.db");
  CHECK(store.grants().at(0).permission == Permission{Right::write, "/home/u/data"});
  CHECK(store.grants().at(1).effect == Effect::deny);
  CHECK(store.reserve_ids(1) == 16);
  store.append({denied});
  CHECK(numbers(store.read(query)) == "2 22");
}

TEST_CASE_METHOD(LedgerFile, "a newer release's ledger is refused and untouched", "[ledger]") {
  static_cast<void>(open());
  execute("PRAGMA user_version = " + std::to_string(Store::schema_version + 1));
  CHECK(refusal() == Holding{"from a newer sbx"});
}

TEST_CASE_METHOD(LedgerFile, "another program's database is refused and untouched", "[ledger]") {
  execute("CREATE TABLE recipes (name TEXT)");
  CHECK(refusal() == Holding{"no ledger of sbx"});
  execute("PRAGMA user_version = 7");
  CHECK(refusal() == Holding{"no ledger of sbx"});
}

TEST_CASE_METHOD(LedgerFile, "a file that is no database is refused and untouched", "[ledger]") {
  for (const std::string& text : {std::string("x"), std::string("notes\n"), std::string(9000, '\0')}) {
    CAPTURE(text.size());
    replace(text);
    CHECK(refusal() == Holding{"not a database"});
  }
}

TEST_CASE_METHOD(LedgerFile, "a damaged ledger is refused and untouched", "[ledger]") {
  constexpr std::size_t page = 4096;
  execute(project_file("fixtures/ledger-v1.sql") + "PRAGMA journal_mode = WAL");
  const std::string whole = bytes();
  replace(whole.substr(0, 2 * page));
  CHECK(refusal() == Holding{"malformed"});
  replace(whole.substr(0, page) + std::string(whole.size() - page, 'x'));
  CHECK(refusal() == Holding{"malformed"});
}

TEST_CASE_METHOD(LedgerFile, "a ledger with a damaged grant is refused and untouched", "[ledger]") {
  static_cast<void>(open());
  execute("INSERT INTO grants VALUES ('g1', '{'); INSERT INTO running VALUES ('r2', 'one', 1, 'app', '{}')");
  CHECK(refusal() != "it was opened");
}

TEST_CASE_METHOD(ScratchLedger, "50,000 entries wait for a slow disk", "[ledger][stated-limits]") {
  EventLoop loop;
  DaemonPaths site;
  site.places.state = directory;
  std::promise<void> begun;
  std::promise<void> may_end;
  const std::future<void> has_begun = begun.get_future();
  const std::future<void> ended = may_end.get_future();
  Ledger ledger(loop, site);
  ledger.use(
      [&](Store&) {
        begun.set_value();
        ended.wait();
      },
      [](const std::exception_ptr&) {});
  has_begun.wait();
  for (int count = 0; count < 50'000; ++count) ledger.record(EntryType::policy, "app", {});
  CHECK(ledger.problem().empty());
  ledger.record(EntryType::policy, "app", {});
  CHECK(ledger.problem() == Holding{"too slow"});
  may_end.set_value();
  ledger.close();
  CHECK(sqlite::Database(file()).number("SELECT count(*) FROM entries") == 50'000);
}

}  // namespace sbx
