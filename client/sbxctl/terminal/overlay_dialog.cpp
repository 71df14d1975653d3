#include "client/sbxctl/terminal/overlay_dialog.hpp"

#include <termios.h>
#include <unistd.h>

#include <string>
#include <thread>

#include "platform/posix/files.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx::ctl {

namespace {

/// The user may be in the middle of a sentence, and the terminal may still be answering the command's
/// queries. So only a key that comes alone, after such a silence, is an answer.
constexpr std::chrono::milliseconds silence_before{500};
constexpr std::chrono::milliseconds silence_after{40};

void draw(const std::string& escapes) {
  // The terminal may have gone.
  [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, escapes.data(), escapes.size());
}

}  // namespace

/// The terminal itself keeps the main screen while the other is shown. A program that is on the other screen
/// already has to draw again.
void OverlayDialog::cover() {
  if (std::exchange(is_covering_, true)) return;
  // The second escape ends a synchronised update, during which nothing would be shown.
  draw("\x18\x1b[?2026l" + screen_->modes.leaving() + "\x1b[?1049h\x1b[r\x1b[0m\x1b[H\x1b[2J");
}

void OverlayDialog::uncover() {
  if (!std::exchange(is_covering_, false)) return;
  draw(screen_->modes.region() + "\x1b[?1049l" + screen_->modes.entering());
  if (screen_->modes.is_on_other_screen()) screen_->needs_redraw = true;
}

void OverlayDialog::show(const json::object& event) {
  if (screen_->is_taken) return pass_on(event);
  early_events_.push_back(event);
  screen_->when_taken = [this] {
    for (const json::object& early : std::exchange(early_events_, {})) pass_on(early);
  };
}

void OverlayDialog::pass_on(const json::object& event) {
  const bool asks = Fields(event).text("event") == "ask";
  if (asks) cover();
  if (is_covering_) dialog_.show(event);
  if (asks) last_input_ = std::chrono::steady_clock::now();
  if (!dialog_.is_asking()) uncover();
}

std::optional<std::vector<json::object>> OverlayDialog::read() {
  const bool follows_silence = std::chrono::steady_clock::now() - last_input_ >= silence_before;
  if (follows_silence) std::this_thread::sleep_for(silence_after);
  // Nothing waits once the terminal has hung up, which the dialog must hear of.
  if (const std::size_t waiting = ::isatty(fd()) == 1 ? bytes_waiting(fd()) : 0;
      waiting > 1 || (waiting == 1 && !follows_silence)) {
    ::tcflush(fd(), TCIFLUSH);
    last_input_ = std::chrono::steady_clock::now();
    return std::vector<json::object>();
  }
  auto answers = dialog_.read();
  last_input_ = std::chrono::steady_clock::now();
  if (!dialog_.is_asking()) uncover();
  return answers;
}

}  // namespace sbx::ctl
