#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "client/sbxctl/approve/terminal_dialog.hpp"
#include "platform/terminal/screen_modes.hpp"

namespace sbx::ctl {

/// What a dialog and the relay of a command's terminal know of the one screen that they share.
struct SharedScreen {
  ScreenModes modes;
  bool needs_redraw = false;  ///< The dialog has erased what the command drew.
  bool is_taken = false;  ///< The relay has noted the terminal's own modes, so the dialog may change them.
  std::function<void()> when_taken{};
};

/// The terminal's dialog, in front of a command that has the whole screen.
class OverlayDialog final : public Dialog {
 public:
  explicit OverlayDialog(std::shared_ptr<SharedScreen> screen) : screen_(std::move(screen)) {}
  OverlayDialog(const OverlayDialog&) = delete;
  OverlayDialog& operator=(const OverlayDialog&) = delete;
  ~OverlayDialog() override { uncover(); }

  void show(const json::object& event) override;
  [[nodiscard]] int fd() const override { return dialog_.fd(); }
  std::optional<std::vector<json::object>> read() override;
  [[nodiscard]] bool is_asking() const override { return dialog_.is_asking(); }

 private:
  void pass_on(const json::object& event);
  void cover();
  void uncover();

  std::shared_ptr<SharedScreen> screen_;
  TerminalDialog dialog_{TerminalDialog::Use::beside_a_command};
  std::vector<json::object> early_events_;
  bool is_covering_ = false;
  std::chrono::steady_clock::time_point last_input_;
};

}  // namespace sbx::ctl
