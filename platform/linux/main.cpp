#include <string_view>

#include "platform/linux/bubblewrap/bwrap_command.hpp"
#include "platform/linux/bubblewrap/inside.hpp"
#include "platform/linux/bubblewrap/relay.hpp"
#include "platform/linux/warden/warden.hpp"
#include "platform/supervisor/serve_daemon.hpp"

int main(int count, char** words) {
  const std::string_view role = count > 1 ? words[1] : "";
  if (role == sbx::inside_option && count == 3) return sbx::serve_inside(words[2]);
  return sbx::serve_daemon(role == sbx::bubblewrap_option ? sbx::prepare_bubblewrap : sbx::prepare_warden);
}
