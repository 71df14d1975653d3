#pragma once

#include <sys/types.h>

#include "client/sbxctl/approve/dialog.hpp"
#include "platform/posix/fd.hpp"
#include "policy/environment.hpp"

namespace sbx::ctl {

/// Asks in a window of zenity, kdialog or osascript. Anything but the choice of an offer denies.
class DesktopDialog final : public Dialog {
 public:
  /// The words that start a program's window, which prints the chosen offer's label or caption.
  using Command = std::vector<std::string> (*)(const std::string& title, const std::string& text,
                                               const std::vector<Offer>& offers);

  struct Program {
    std::string path;
    Command command;
  };

  /// Throws if there is no desktop, or no such program.
  DesktopDialog();
  DesktopDialog(const DesktopDialog&) = delete;
  DesktopDialog& operator=(const DesktopDialog&) = delete;
  ~DesktopDialog() override { close_window(); }

  void show(const json::object& event) override;
  [[nodiscard]] int fd() const override { return output_.get(); }
  std::optional<std::vector<json::object>> read() override;

 private:
  void open_window(const Question& question, std::int64_t waiting);
  void close_window();

  Environment environment_;
  Program program_;
  std::vector<Offer> offers_;
  pid_t window_ = 0;
  Fd output_;
  std::string said_;
};

}  // namespace sbx::ctl
