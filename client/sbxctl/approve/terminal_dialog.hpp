#pragma once

#include <termios.h>

#include <chrono>

#include "client/sbxctl/approve/dialog.hpp"
#include "platform/posix/fd.hpp"

namespace sbx::ctl {

/// Asks on the process's terminal. One key answers.
class TerminalDialog final : public Dialog {
 public:
  enum class Use : std::uint8_t { alone, beside_a_command, popup };

  /// Throws if there is no terminal.
  explicit TerminalDialog(Use use);
  TerminalDialog(const TerminalDialog&) = delete;
  TerminalDialog& operator=(const TerminalDialog&) = delete;
  ~TerminalDialog() override;

  void show(const json::object& event) override;
  [[nodiscard]] int fd() const override { return question_ || use_ == Use::alone ? terminal_.get() : -1; }
  std::optional<std::vector<json::object>> read() override;
  [[nodiscard]] bool is_asking() const override { return question_.has_value(); }

 private:
  void ask(Question question, std::int64_t waiting);
  void prompt(std::int64_t waiting) const;
  void close(const std::string& how);
  void take_keys();
  void restore();
  void write(const std::string& text) const;
  [[nodiscard]] std::string bold(const std::string& text) const;

  Use use_;
  Fd terminal_;
  bool styled_;
  std::optional<termios> saved_;
  std::optional<Question> question_;
  std::chrono::steady_clock::time_point quiet_until_;
};

}  // namespace sbx::ctl
