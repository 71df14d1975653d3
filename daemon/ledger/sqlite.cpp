#include "daemon/ledger/sqlite.hpp"

#include <sqlite3.h>

namespace sbx::sqlite {
namespace {

void expect(sqlite3* database, int status) {
  if (status == SQLITE_OK) return;
  const char* const message = database != nullptr ? ::sqlite3_errmsg(database) : ::sqlite3_errstr(status);
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) throw Damage(message);
  throw Error(message);
}

}  // namespace

Statement::Statement(sqlite3* database, const std::string& sql) : statement_(nullptr, ::sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  expect(database, ::sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr));
  statement_.reset(prepared);
}

Statement& Statement::with(const std::vector<Value>& values) {
  sqlite3_stmt* statement = statement_.get();
  ::sqlite3_reset(statement);
  ::sqlite3_clear_bindings(statement);
  for (int index = 1; const Value& value : values) {
    if (const auto* number = std::get_if<std::int64_t>(&value))
      expect(nullptr, ::sqlite3_bind_int64(statement, index, *number));
    if (const auto* text = std::get_if<std::string>(&value)) {
      expect(nullptr, ::sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_TRANSIENT,
                                            SQLITE_UTF8));
    }
    ++index;
  }
  return *this;
}

bool Statement::step() {
  const int status = ::sqlite3_step(statement_.get());
  if (status == SQLITE_ROW) return true;
  if (status != SQLITE_DONE) expect(::sqlite3_db_handle(statement_.get()), status);
  return false;
}

void Statement::run() {
  for (bool more = true; more;) more = step();
}

std::int64_t Statement::integer(int column) const { return ::sqlite3_column_int64(statement_.get(), column); }

std::string Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(::sqlite3_column_blob(statement_.get(), column));
  return bytes == nullptr
             ? ""
             : std::string(bytes, static_cast<std::size_t>(::sqlite3_column_bytes(statement_.get(), column)));
}

Database::Database(const std::string& file) : database_(nullptr, ::sqlite3_close) {
  constexpr int patience_ms = 5000;
  sqlite3* opened = nullptr;
  const int status = ::sqlite3_open_v2(
      file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  expect(opened, status);
  expect(opened, ::sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
  expect(opened, ::sqlite3_busy_timeout(opened, patience_ms));
}

void Database::allow_checkpoints() {
  expect(database_.get(), ::sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr));
}

void Database::execute(const std::string& sql) {
  expect(database_.get(), ::sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::number(const std::string& sql, const std::vector<Value>& values,
                              std::int64_t otherwise) const {
  Statement statement = prepare(sql);
  return statement.with(values).step() ? statement.integer(0) : otherwise;
}

// SQLite may have rolled back by itself, and then this fails harmlessly.
void Database::roll_back() noexcept {
  ::sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace sbx::sqlite
