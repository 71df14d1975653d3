#pragma once

#include <cstdlib>
#include <filesystem>

#include "daemon/ledger/store.hpp"
#include "platform/posix/files.hpp"
#include "policy/text.hpp"

namespace sbx {

/// The place for a ledger, in a directory that is removed afterwards.
struct ScratchLedger {
  ScratchLedger() {
    if (::mkdtemp(directory.data()) == nullptr) throw std::runtime_error("cannot make " + directory);
  }
  ScratchLedger(const ScratchLedger&) = delete;
  ScratchLedger& operator=(const ScratchLedger&) = delete;
  ~ScratchLedger() { remove_tree(directory); }

  [[nodiscard]] std::string file() const { return directory + "/ledger.db"; }
  [[nodiscard]] Store open(const std::string& daemon = "one") const { return {file(), daemon}; }
  /// As another program would, leaving all in the one file.
  void execute(const std::string& sql) const {
    sqlite::Database database(file());
    database.allow_checkpoints();
    database.execute(sql);
  }

  std::string directory = std::filesystem::temp_directory_path() / "ledger-test-XXXXXX";
};

/// As in `1 2 5`.
inline std::string numbers(const LedgerPage& page) {
  std::vector<std::string> texts;
  texts.reserve(page.entries.size());
  for (const LedgerEntry& entry : page.entries) texts.push_back(std::to_string(entry.number));
  return join(texts, " ");
}

}  // namespace sbx
