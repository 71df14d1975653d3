#include "client/top/screen.hpp"

#include <unistd.h>

#include <clocale>
#include <stdexcept>

#define NCURSES_NOMACROS
#include <curses.h>

namespace sbx::ctl {

namespace {

attr_t look_of(const Line& line) {
  const attr_t colour =
      line.tone > Tone::strong ? static_cast<attr_t>(COLOR_PAIR(static_cast<int>(line.tone))) : 0;
  return colour | (line.tone == Tone::strong ? A_BOLD : 0) | (line.is_chosen ? A_REVERSE : 0);
}

}  // namespace

Screen::Screen() {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDOUT_FILENO) != 1 ||
      ::newterm(nullptr, stdout, stdin) == nullptr)
    throw std::runtime_error("top needs a terminal whose TERM is known; without one, see: sbxctl status");
  ::cbreak();
  ::noecho();
  ::curs_set(0);
  ::keypad(stdscr, true);
  ::nodelay(stdscr, true);
  constexpr int escape_milliseconds = 25;
  ::set_escdelay(escape_milliseconds);
  if (!wants_colour() || !::has_colors()) return;
  ::start_color();
  ::use_default_colors();
  ::init_pair(static_cast<short>(Tone::good), COLOR_GREEN, -1);
  ::init_pair(static_cast<short>(Tone::notable), COLOR_YELLOW, -1);
  ::init_pair(static_cast<short>(Tone::bad), COLOR_RED, -1);
}

Screen::~Screen() { ::endwin(); }

std::size_t Screen::rows() { return static_cast<std::size_t>(LINES); }

std::size_t Screen::columns() { return static_cast<std::size_t>(COLS); }

void Screen::show(const Lines& lines) {
  ::werase(stdscr);
  int row = 0;
  for (const Line& line : lines) {
    ::wmove(stdscr, row++, 0);
    ::wattrset(stdscr, static_cast<int>(look_of(line)));
    ::waddnstr(stdscr, line.text.c_str(), -1);
    // What a character of unexpected width has pushed onto the next row must not stay there.
    ::wclrtobot(stdscr);
  }
  ::wrefresh(stdscr);
}

std::vector<int> Screen::take_keys() {
  std::vector<int> keys;
  for (int key = ::wgetch(stdscr); key != ERR; key = ::wgetch(stdscr)) {
    switch (key) {
      case KEY_UP: keys.push_back(key_up); break;
      case KEY_DOWN: keys.push_back(key_down); break;
      case KEY_PPAGE: keys.push_back(key_page_up); break;
      case KEY_NPAGE: keys.push_back(key_page_down); break;
      case KEY_ENTER: keys.push_back('\n'); break;
      case KEY_RESIZE: break;
      default: keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace sbx::ctl
