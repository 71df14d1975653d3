#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/cli/session_view.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

#include <fcntl.h>

namespace sbx::ctl {

int open_session(const Arguments& arguments) {
  present(arguments, connect().call("session.open", to_json(session_request(arguments))),
          [](const Fields& session) {
            for (const std::string& warning : session.texts("warnings")) tell(warning);
            print_line(session.text("name"));
          });
  return 0;
}

int list_sessions(const Arguments& arguments) {
  auto client = Client::connect_if_running(Socket::broker, current_environment());
  if (!client && !list_directory(AT_FDCWD, find_places(current_environment()).state + "/sessions", 1).empty())
    client = connect();
  present(arguments, client ? client->call("session.list") : json::object{{"sessions", json::array()}},
          [](const Fields& result) {
            print_sessions(result.objects("sessions"));
            if (const auto names = result.texts("remembered"); !names.empty())
              print_line("These open again as they were when they are used: " + printable(join(names, ", ")));
          });
  return 0;
}

int show_session(const Arguments& arguments) {
  present(arguments, connect().call("session.show", to_json(session_request(arguments))), print_session);
  return 0;
}

int describe(const Arguments& arguments) {
  present(arguments, connect().call("session.describe", to_json(session_request(arguments))),
          [](const Fields& session) { print_line(session.text("description")); });
  return 0;
}

int close_session(const Arguments& arguments) {
  present(arguments, connect().call("session.close", to_json(session_request(arguments))),
          [](const Fields& session) { print_line("Closed the session " + session.text("name") + "."); });
  return 0;
}

}  // namespace sbx::ctl
