#include <string_view>

#include "platform/linux/bubblewrap/bwrap_command.hpp"
#include "platform/linux/bubblewrap/inside.hpp"
#include "platform/linux/bubblewrap/relay.hpp"
#include "platform/supervisor/serve_daemon.hpp"

int main(int count, char** words) {
  if (count == 3 && words[1] == std::string_view(sbx::inside_option)) return sbx::serve_inside(words[2]);
  return sbx::serve_daemon(sbx::prepare_bubblewrap);
}
