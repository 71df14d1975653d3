#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "policy/environment.hpp"
#include "tests/support/inflow.hpp"
#include "tests/support/json_view.hpp"

namespace sbx::test {

using Words = std::vector<std::string>;

struct Finished {
  int status = 0;  ///< As a shell gives it: 128+N for signal N.
  std::string out;
  std::string err;
  Json result;  ///< What `--result` wrote, or null.

  [[nodiscard]] Json json() const { return Json(out); }
  [[nodiscard]] std::string outcome() const { return result["outcome"].text(); }
  [[nodiscard]] std::string verdict() const { return result["verdict"].text(); }
  /// Each violation as "operation target".
  [[nodiscard]] Words refusals() const;
};

/// A process with a pipe on each standard stream. It is killed if it is not finished.
class Child {
 public:
  Child(const Words& words, const Environment& environment, const std::string& directory,
        std::string result_file = "");
  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  void write_line(const std::string& line) const;
  void close_input() { input_.close(); }
  /// The next line of standard output, without its newline. Throws if none comes.
  std::string read_line();
  std::string read_error_line();
  /// Gives it the rest of its input, and collects what has not been read, and its status.
  Finished finish(std::string_view input = "");

 private:
  void drain(std::string_view input);

  pid_t pid_ = 0;
  Fd input_;
  Inflow out_;
  Inflow err_;
  std::string result_file_;
};

}  // namespace sbx::test
