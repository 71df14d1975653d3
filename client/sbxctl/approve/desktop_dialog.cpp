#include "client/sbxctl/approve/desktop_dialog.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "client/sbxctl/approve/trusted_program.hpp"
#include "client/sbxctl/cli/command_line.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

using Words = std::vector<std::string>;

/// Both toolkits read markup in a text, and zenity and kdialog also read backslash escapes.
std::string as_markup(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    const bool special = letter == '&' || letter == '<' || letter == '>' || letter == '\\' || letter == '"';
    markup += special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return markup;
}

// Buttons and not a list, in which typing would move the selection. A warning has one button of
// its own, which Enter presses; that and Escape print nothing, and so deny.
Words zenity(const std::string& title, const std::string& text, const std::vector<Offer>& offers) {
  Words words{"zenity",
              "--warning",
              "--no-wrap",
              "--icon-name=dialog-password",
              "--title=" + title,
              "--text=<tt>" + as_markup(text) + "</tt>",
              "--ok-label=" + offers.front().caption};
  std::for_each(offers.begin() + 1, offers.end(),
                [&](const Offer& offer) { words.push_back("--extra-button=" + offer.caption); });
  return words;
}

Words kdialog(const std::string& title, const std::string& text, const std::vector<Offer>& offers) {
  Words words{"kdialog", "--title", title, "--radiolist",
              "<qt><pre>" + join(split(as_markup(text), '\n'), "<br>") + "</pre></qt>"};
  for (const Offer& offer : offers)
    words.insert(words.end(), {offer.label, offer.label, offer.key == 'd' ? "on" : "off"});
  return words;
}

// The text travels as an argument, and never inside the script.
Words osascript(const std::string& title, const std::string& text, const std::vector<Offer>& offers) {
  constexpr const char* script =
      "choose from list (items 3 thru -1 of words_) with title (item 1 of words_) "
      "with prompt (item 2 of words_) default items {item 3 of words_}";
  Words words{"osascript", "-e", "on run words_", "-e", script, "-e", "end run", title, text};
  for (const Offer& offer : offers) words.push_back(offer.label);
  return words;
}

DesktopDialog::Program choose_program(const Environment& environment) {
  if (const auto path = find_trusted("osascript", environment)) return {*path, osascript};
  if (variable(environment, "DISPLAY").empty() && variable(environment, "WAYLAND_DISPLAY").empty()) {
    throw UsageError("there is no desktop to ask on, as neither DISPLAY nor WAYLAND_DISPLAY is set");
  }
  const bool prefers_kde = variable(environment, "XDG_CURRENT_DESKTOP").find("KDE") != std::string::npos;
  const auto gnomes = find_trusted("zenity", environment);
  const auto kdes = find_trusted("kdialog", environment);
  if (kdes && (prefers_kde || !gnomes)) return {*kdes, kdialog};
  if (gnomes) return {*gnomes, zenity};
  throw UsageError(
      "--desktop needs zenity or kdialog on PATH, in a folder of root's or in ~/.local/bin; install one");
}

}  // namespace

DesktopDialog::DesktopDialog()
    : environment_(current_environment()), program_(choose_program(environment_)) {}

void DesktopDialog::show(const json::object& event) {
  const Fields fields(event);
  const std::string name = fields.text("event");
  if (name == "ready")
    tell("Waiting for questions from the sandbox, which will open as windows. Ctrl-C stops.");
  if (name == "ask") open_window(read_question(fields), fields.integer("waiting"));
  if (name == "error") tell("That answer had no effect: " + fields.text("message"));
  if ((name == "answered" || name == "withdrawn") && window_ != 0 &&
      offers_.front().answer.id == fields.text("id"))
    close_window();
}

void DesktopDialog::open_window(const Question& question, std::int64_t waiting) {
  constexpr std::size_t columns = 84;
  close_window();
  std::vector<std::string> lines;
  for (const auto& [margin, value] : lay_out_question(question, columns)) lines.push_back(margin + value);
  if (waiting != 0)
    lines.push_back("\nAfter this one: " + counted(static_cast<std::uint64_t>(waiting), "more question"));
  offers_ = offers_for(question);
  Pipe pipe = make_pipe();
  Words words = program_.command("sbx: " + describe_moment(question), join(lines, "\n"), offers_);
  words.front() = program_.path;
  window_ = spawn(words, environment_, {-1, pipe.write.get(), STDERR_FILENO});
  output_ = std::move(pipe.read);
}

void DesktopDialog::close_window() {
  if (window_ == 0) return;
  ::kill(-window_, SIGKILL);
  wait_for(std::exchange(window_, 0));
  output_.close();
  said_.clear();
}

std::optional<std::vector<json::object>> DesktopDialog::read() {
  std::array<char, 256> chunk{};
  const ssize_t size = ::read(output_.get(), chunk.data(), chunk.size());
  said_.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  // A caption of two lines may come in two pieces. A helper of the toolkit may keep the pipe from ever
  // ending.
  const auto is_begun = [&](const Offer& offer) { return offer.caption.starts_with(said_); };
  if (size > 0 && std::ranges::any_of(offers_, is_begun)) return std::vector<json::object>();
  const std::string words(trim(said_));
  close_window();
  const auto chosen = std::ranges::find_if(
      offers_, [&](const Offer& offer) { return words == offer.label || words == offer.caption; });
  return std::vector<json::object>(1, to_json((chosen == offers_.end() ? offers_.front() : *chosen).answer));
}

}  // namespace sbx::ctl
