#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite that the ledger needs, with owning handles and errors that cannot be ignored.
namespace sbx::sqlite {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file is no database, or no sound one.
class Damage : public Error {
 public:
  using Error::Error;
};

using Value = std::variant<std::nullptr_t, std::int64_t, std::string>;

class Statement {
 public:
  Statement(sqlite3* database, const std::string& sql);

  /// Starts it afresh. Values are always bound, never put into the text.
  Statement& with(const std::vector<Value>& values);
  /// Returns whether there is a row.
  bool step();
  /// Runs it to its end.
  void run();
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string text(int column) const;

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  /// Until `allow_checkpoints`, closing it does not write to the file.
  explicit Database(const std::string& file);

  void allow_checkpoints();
  void execute(const std::string& sql);
  [[nodiscard]] Statement prepare(const std::string& sql) const { return {database_.get(), sql}; }
  /// The first column of the first row; `otherwise` if there is none.
  [[nodiscard]] std::int64_t number(const std::string& sql, const std::vector<Value>& values = {},
                                    std::int64_t otherwise = 0) const;

  /// Commits, or rolls back and throws.
  template <typename Work>
  void transaction(Work work) {
    execute("BEGIN IMMEDIATE");
    try {
      work();
      execute("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  void roll_back() noexcept;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace sbx::sqlite
