#include "client/sbxctl/approve/terminal_dialog.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <thread>

#include "client/sbxctl/cli/command_line.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "platform/posix/files.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

/// A key that was meant for a question which has just gone must not answer the next.
constexpr std::chrono::milliseconds pause_after_withdrawal{600};
/// The same for a key that was pressed twice.
constexpr std::chrono::milliseconds pause_after_answer{200};
/// A popup takes the keyboard from a user who may be typing. It answers to no key until they have paused.
constexpr std::chrono::milliseconds pause_in_typing{700};

constexpr const char* erase_line = "\r\x1b[K";
/// Undoes what a command may have set to hide or garble text: colours, concealment, character sets, wrapping.
constexpr const char* plain_text = "\x18\x1b[0m\x1b(B\x0f\x1b[?7h";

Fd open_terminal() {
  Fd terminal(::open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal && ::isatty(STDIN_FILENO) == 1) terminal = duplicate(STDIN_FILENO);
  if (!terminal) throw UsageError("there is no terminal to ask on; use sbxctl approve --desktop or --json");
  return terminal;
}

std::size_t columns_of(const Fd& terminal) {
  constexpr std::size_t usual = 80;
  winsize size{};
  return ::ioctl(terminal.get(), TIOCGWINSZ, &size) == 0 && size.ws_col > 2 ? size.ws_col : usual;
}

}  // namespace

TerminalDialog::TerminalDialog(Use use) : use_(use), terminal_(open_terminal()), styled_(wants_colour()) {}

TerminalDialog::~TerminalDialog() {
  // Ends the prompt's line. The terminal may have gone.
  [[maybe_unused]] const ssize_t written = question_ ? ::write(terminal_.get(), "\n", 1) : 0;
  restore();
}

void TerminalDialog::write(const std::string& text) const { write_all(terminal_.get(), text); }
std::string TerminalDialog::bold(const std::string& text) const {
  return styled_ ? "\x1b[1m" + text + "\x1b[0m" : text;
}

void TerminalDialog::take_keys() {
  termios mode{};
  if (saved_ || ::tcgetattr(terminal_.get(), &mode) != 0) return;
  saved_ = mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  // Beside a command with a terminal of its own, this one is raw.
  mode.c_lflag |= ISIG;
  mode.c_oflag |= OPOST | ONLCR;
  mode.c_cc[VMIN] = 1;
  mode.c_cc[VTIME] = 0;
  ::tcsetattr(terminal_.get(), TCSANOW, &mode);
}

void TerminalDialog::restore() {
  if (saved_) ::tcsetattr(terminal_.get(), TCSANOW, &*saved_);
  saved_.reset();
}

void TerminalDialog::show(const json::object& event) {
  const Fields fields(event);
  const std::string name = fields.text("event");
  if (name == "ready" && use_ == Use::alone) {
    take_keys();
    write("Waiting for questions from the sandbox. Ctrl-C stops.\n");
  }
  if (name == "ask") ask(read_question(fields), fields.integer("waiting"));
  if (name == "queue" && question_) prompt(fields.integer("waiting"));
  if (name == "error") write("  That answer had no effect: " + printable(fields.text("message")) + "\n");
  if ((name != "answered" && name != "withdrawn") || !question_ || question_->id != fields.text("id")) return;
  close(name == "answered" ? "Answered elsewhere." : "Withdrawn: " + printable(fields.text("reason")) + ".");
  quiet_until_ = std::chrono::steady_clock::now() + pause_after_withdrawal;
}

void TerminalDialog::ask(Question question, std::int64_t waiting) {
  take_keys();
  std::this_thread::sleep_until(quiet_until_);
  std::string text = std::string(plain_text) + "\n" +
                     bold("sbx question " + printable(question.id) + ": " + describe_moment(question)) + "\n";
  bool is_grant = false;
  for (const auto& [margin, value] : lay_out_question(question, columns_of(terminal_) - 2)) {
    is_grant = is_grant || trim(margin) == "A yes gives";
    text += "  " + margin + (is_grant ? bold(value) : value) + "\n";
  }
  text += "\n";
  for (const Offer& offer : offers_for(question)) {
    text += (offer.key == 'd' ? "> " : "  ") + bold(std::string("[") + offer.key + "]") + " " + offer.label +
            "\n";
  }
  // What was typed before the question appeared is not its answer.
  ::tcflush(terminal_.get(), TCIFLUSH);
  write(text);
  question_ = std::move(question);
  if (use_ == Use::popup) quiet_until_ = std::chrono::steady_clock::now() + pause_in_typing;
  prompt(waiting);
}

void TerminalDialog::prompt(std::int64_t waiting) const {
  const std::string others = waiting == 0 ? "No other question waits."
                                          : counted(static_cast<std::uint64_t>(waiting), "more question") +
                                                (waiting == 1 ? " waits." : " wait.");
  write(erase_line + ("  " + others) + " Press a key; Enter denies: ");
}

void TerminalDialog::close(const std::string& how) {
  question_.reset();
  write(erase_line + ("  " + how) + "\n");
  if (use_ == Use::beside_a_command) restore();
}

std::optional<std::vector<json::object>> TerminalDialog::read() {
  std::array<char, 256> keys{};
  const ssize_t size = ::read(terminal_.get(), keys.data(), keys.size());
  if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN) || keys[0] == '\x04') {
    if (question_) close("Left unanswered.");
    return std::nullopt;
  }
  if (const auto now = std::chrono::steady_clock::now(); use_ == Use::popup && now < quiet_until_) {
    quiet_until_ = now + pause_in_typing;
    return std::vector<json::object>();
  }
  // More than one key at once is a paste or an arrow's escape sequence.
  const std::string_view typed = trim({keys.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
  if (!question_ || size < 0 || typed.size() > 1 || keys[0] == ' ' || keys[0] == '\t')
    return std::vector<json::object>();
  const char key = typed.empty() || typed == "\x1b" || typed == "n" ? 'd' : typed.front();
  const std::vector<Offer> offers = offers_for(*question_);
  const auto chosen = std::ranges::find(offers, key, &Offer::key);
  if (chosen == offers.end()) return std::vector<json::object>();
  close(bold(chosen->label));
  quiet_until_ = std::chrono::steady_clock::now() + pause_after_answer;
  return std::vector<json::object>(1, to_json(chosen->answer));
}

}  // namespace sbx::ctl
