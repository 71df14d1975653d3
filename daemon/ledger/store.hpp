#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "daemon/ledger/sqlite.hpp"
#include "policy/load/grant.hpp"
#include "policy/names.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {

enum class EntryType : std::uint8_t {
  run,
  refusal,
  question,
  grant,
  policy,
  traffic,
  guard,
  job,
  credential
};

template <>
struct Names<EntryType> {
  static constexpr std::array list{"run",     "refusal", "question", "grant",     "policy",
                                   "traffic", "guard",   "job",      "credential"};
};

struct LedgerEntry {
  std::int64_t number = 0;  ///< Given by the store, in order.
  WallTime time = 0;
  EntryType type = EntryType::run;
  std::string session;
  std::string run;  ///< May be empty, as may the verdict.
  std::string verdict;
  std::string details;  ///< A JSON object.
  /// A run that has only started. Its end replaces this; if the daemon dies first, this becomes the entry.
  bool provisional = false;
};

struct LedgerQuery {
  std::optional<std::string> session;
  std::optional<std::string> run;
  std::optional<std::string> verdict;
  std::optional<EntryType> type;
  std::optional<WallTime> since;
  std::optional<WallTime> until;
  std::int64_t after = 0;            ///< Only entries with a higher number.
  std::optional<std::int64_t> last;  ///< Only so many of the newest.
};

struct LedgerPage {
  std::vector<LedgerEntry> entries;  ///< The oldest first.
  std::int64_t cursor = 0;           ///< The `after` that goes on from here.
  bool more = false;
};

class NewerLedger : public sqlite::Error {
 public:
  using Error::Error;
};

/// The ledger's database, for one thread. Every call blocks, and throws if it fails.
class Store {
 public:
  static constexpr std::int64_t schema_version = 1;
  static constexpr std::int64_t max_entries = 1'000'000;
  static constexpr WallTime max_age = WallTime{90} * 86'400'000;

  /// A file that is damaged, another program's or a newer release's is refused and left as it is.
  /// `daemon` tells daemons apart that share the file.
  Store(const std::string& file, std::string daemon);

  /// This daemon's provisional entries.
  [[nodiscard]] std::vector<LedgerEntry> begun_runs() const;
  void append(const std::vector<LedgerEntry>& entries);
  [[nodiscard]] LedgerPage read(const LedgerQuery& query) const;
  /// Applies the retention limits.
  void prune(WallTime now);

  /// Sets aside so many numbers for ids, and returns the one before them.
  std::int64_t reserve_ids(std::int64_t count);
  /// Gives back those above `used`, unless another daemon has reserved some after `reserved`.
  void return_ids(std::int64_t used, std::int64_t reserved);

  [[nodiscard]] std::vector<Grant> grants() const;
  // These two return only once the change would survive a loss of power.
  void save_grant(const Grant& grant);
  void erase_grant(const std::string& id);

 private:
  void durably(const std::string& sql, const std::vector<sqlite::Value>& values);

  sqlite::Database database_;
  std::string daemon_;
  sqlite::Statement insert_;
  sqlite::Statement begin_run_;
  sqlite::Statement end_run_;
};

}  // namespace sbx
