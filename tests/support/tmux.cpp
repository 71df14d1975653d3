#include "tests/support/tmux.hpp"

#include <chrono>
#include <thread>

#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

Tmux::Tmux(Sandbox& box, const std::string& name, const std::string& text)
    : box_(box),
      tmux_("env -u TMUX tmux -u -f /dev/null -S $OUTSIDE/" + name + " "),
      server_(box.start_bare("exec " + tmux_ + "-D")) {
  REQUIRE(eventually([&] { return exists(box.outside + "/" + name); }));
  box.prepare(tmux_ + "new-session -d -x 80 -y 24 bash -c " + shell_word(text + "; echo status $?; read"));
}

Tmux::~Tmux() {
  try {
    command("kill-server");
    server_.finish();
  } catch (const std::exception& error) {
    FAIL_CHECK(error.what());
  }
}

std::string Tmux::command(const std::string& words) { return box_.bare(tmux_ + words).out; }

void Tmux::await(const std::string& text) {
  if (!eventually([&] { return screen().find(text) != std::string::npos; }))
    REQUIRE_THAT(screen(), mentions(text));
}

void Tmux::await_gone(const std::string& text) {
  if (!eventually([&] { return screen().find(text) == std::string::npos; }))
    REQUIRE_THAT(screen(), !mentions(text));
}

void Tmux::press_until(const std::string& key, const std::string& text) {
  constexpr int presses = 20;
  constexpr int looks = 10;
  for (int press = 0; press < presses; ++press) {
    command("send-keys " + key);
    for (int look = 0; look < looks; ++look) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      if (screen().find(text) != std::string::npos) return;
    }
  }
  REQUIRE_THAT(screen(), mentions(text));
}

}  // namespace sbx::test
