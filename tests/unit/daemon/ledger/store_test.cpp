// What the ledger's store keeps, and how it is read.

#include <random>

#include "tests/catch.hpp"
#include "tests/unit/support/scratch_ledger.hpp"

namespace sbx {
namespace {

LedgerEntry run_entry(const std::string& run, WallTime time = 1, std::string details = "{}") {
  return {0, time, EntryType::run, "app", run, "clean", std::move(details)};
}

LedgerEntry start_of(const std::string& run) {
  LedgerEntry entry = run_entry(run, 1, R"({"outcome":"lost"})");
  entry.provisional = true;
  return entry;
}

LedgerPage plainly_filtered(std::vector<LedgerEntry> entries, const LedgerQuery& query) {
  std::erase_if(entries, [&](const LedgerEntry& entry) {
    return entry.session != query.session.value_or(entry.session) ||
           entry.run != query.run.value_or(entry.run) || entry.type != query.type.value_or(entry.type) ||
           entry.verdict != query.verdict.value_or(entry.verdict) ||
           entry.time < query.since.value_or(entry.time) || entry.time > query.until.value_or(entry.time) ||
           entry.number <= query.after;
  });
  if (query.last && *query.last < std::ssize(entries))
    entries.erase(entries.begin(), entries.end() - *query.last);
  return {entries};
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::vector<LedgerEntry> entries() {
    std::vector<LedgerEntry> made;
    for (std::int64_t number = 1; number <= 200; ++number) {
      const EntryType sort = type();
      made.push_back({number, 5 + (number / 3), sort, name("s"), name("r"),
                      sort == EntryType::run ? verdict() : "", "{}"});
    }
    return made;
  }

  LedgerQuery query() {
    return {perhaps(name("s")),
            perhaps(name("r")),
            perhaps(verdict()),
            perhaps(type()),
            perhaps(below(80)),
            perhaps(below(80)),
            perhaps(below(210)).value_or(0),
            perhaps(below(6))};
  }

 private:
  std::int64_t below(unsigned limit) { return static_cast<std::int64_t>(engine_() % limit); }
  std::string name(const std::string& prefix) { return prefix + std::to_string(below(3)); }
  EntryType type() { return below(3) == 0 ? EntryType::run : static_cast<EntryType>(below(5)); }
  std::string verdict() { return below(2) == 0 ? "clean" : "denied"; }
  template <typename Value>
  std::optional<Value> perhaps(Value value) {
    return below(3) == 0 ? std::optional(std::move(value)) : std::nullopt;
  }

  std::mt19937 engine_;
};

}  // namespace

TEST_CASE_METHOD(ScratchLedger, "any mix of filters reads what a plain search finds", "[ledger]") {
  Store store = open();
  Dice dice(1);
  const std::vector<LedgerEntry> entries = dice.entries();
  store.append(entries);
  int found = 0;
  for (int round = 0; round < 3000; ++round) {
    const LedgerQuery query = dice.query();
    const std::string expected = numbers(plainly_filtered(entries, query));
    found += expected.empty() ? 0 : 1;
    if (numbers(store.read(query)) != expected) FAIL("round " << round << " should read: " << expected);
  }
  CHECK(found > 1000);
}

TEST_CASE_METHOD(ScratchLedger, "a filter is a value and never SQL", "[ledger]") {
  Store store = open();
  LedgerQuery query;
  query.run = "' OR ''='";
  store.append({run_entry("r1"), run_entry(*query.run)});
  CHECK(numbers(store.read(query)) == "2");
}

TEST_CASE_METHOD(ScratchLedger, "pages give each entry once and then follow new ones", "[ledger]") {
  Store store = open();
  CHECK(store.read({}).cursor == 0);
  store.append(std::vector(4500, run_entry("r1")));
  LedgerQuery query;
  query.last = 4400;
  std::vector<std::int64_t> firsts;
  std::size_t count = 0;
  for (bool more = true; more; query.last.reset()) {
    const LedgerPage page = store.read(query);
    firsts.push_back(page.entries.at(0).number);
    count += page.entries.size();
    query.after = page.cursor;
    more = page.more;
  }
  CHECK(firsts == std::vector<std::int64_t>{101, 2101, 4101});
  CHECK(count == 4400);
  store.append({run_entry("r2")});
  CHECK(numbers(store.read(query)) == "4501");
}

TEST_CASE_METHOD(ScratchLedger, "a page of large entries is short", "[ledger]") {
  Store store = open();
  store.append(std::vector(5, run_entry("r1", 1, std::string(600'000, ' '))));
  const LedgerPage page = store.read({});
  CHECK(numbers(page) == "1 2");
  CHECK(page.more);
}

TEST_CASE_METHOD(ScratchLedger, "old entries go and their numbers are not used again", "[ledger]") {
  Store store = open();
  store.append({run_entry("r1", 10), run_entry("r2", 20)});
  store.prune(Store::max_age + 20);
  CHECK(numbers(store.read({})) == "2");
  store.prune(Store::max_age + 21);
  store.append({run_entry("r3", 30)});
  CHECK(numbers(store.read({})) == "3");
}

TEST_CASE_METHOD(ScratchLedger, "old entries go 5,000 at a time", "[ledger][stated-limits]") {
  Store store = open();
  store.append(std::vector(5001, run_entry("r1")));
  store.prune(2 * Store::max_age);
  CHECK(numbers(store.read({})) == "5001");
}

TEST_CASE_METHOD(ScratchLedger, "only the newest million entries stay", "[ledger]") {
  open().append(std::vector(3, run_entry("r1")));
  execute("UPDATE entries SET number = " + std::to_string(Store::max_entries + 1) + " WHERE number = 3");
  Store store = open();
  store.prune(1);
  CHECK(numbers(store.read({})) == "2 1000001");
}

TEST_CASE_METHOD(ScratchLedger, "ids are given back only if no other daemon has reserved more", "[ledger]") {
  CHECK(open().reserve_ids(100) == 0);
  open().return_ids(7, 100);
  CHECK(open().reserve_ids(100) == 7);
  CHECK(open("two").reserve_ids(100) == 107);
  open().return_ids(9, 107);
  CHECK(open().reserve_ids(100) == 207);
}

TEST_CASE_METHOD(ScratchLedger, "a run that never ended is recorded once by its daemon's successor",
                 "[ledger]") {
  {
    Store store = open();
    store.append({start_of("r1"), start_of("r2")});
    store.append({run_entry("r1")});
    CHECK(numbers(store.read({})) == "1");
  }
  CHECK(open("two").begun_runs().empty());
  const std::vector<LedgerEntry> lost = open().begun_runs();
  REQUIRE(lost.size() == 1);
  CHECK(lost[0].run == "r2");
  CHECK(lost[0].verdict == "unknown");
  CHECK(lost[0].details == start_of("r2").details);
  open().append(lost);
  CHECK(open().begun_runs().empty());
  CHECK(numbers(open().read({})) == "1 2");
}

TEST_CASE_METHOD(ScratchLedger, "saved grants stay as they were until they are erased", "[ledger]") {
  const Grant first{"g9", Effect::allow, {Right::write, "/srv/\xff'\n"}, Span::always, "/app/.git",
                    1001, 5002};
  const Grant second{"g10", Effect::deny, {Right::read, "/srv/*"}, Span::always, "/app", 2000, std::nullopt};
  open().save_grant(first);
  open().save_grant(second);
  open().save_grant(first);
  open().prune(2 * Store::max_age);
  CHECK(open().grants() == std::vector{first, second});
  open().erase_grant("g9");
  CHECK(open().grants() == std::vector{second});
}

TEST_CASE_METHOD(ScratchLedger, "a batch that fails leaves nothing and the store goes on", "[ledger]") {
  open().append({run_entry("r1")});
  execute(
      "CREATE TRIGGER fault BEFORE INSERT ON entries WHEN new.run = 'r3' BEGIN SELECT RAISE(ABORT, 'full'); "
      "END");
  Store store = open();
  CHECK_THROWS_AS(store.append({run_entry("r2"), run_entry("r3")}), sqlite::Error);
  store.append({run_entry("r4")});
  CHECK(numbers(store.read({})) == "1 2");
}

}  // namespace sbx
