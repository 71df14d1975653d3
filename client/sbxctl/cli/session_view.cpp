#include "client/sbxctl/cli/session_view.hpp"

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/text_width.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

void print_session(const Fields& session) {
  const std::vector<std::string> files = session.texts("policyFiles");
  print_table({{"session", session.text("name")},
               {"parent", session.optional_text("parent").value_or("none")},
               {"workspace", session.text("workspace")},
               {"profile", session.text("profile")},
               {"policy files", files.empty() ? "none" : join(files, ", ")},
               {"identity", session.text("policy")},
               {"back end", session.text("backend")},
               {"TMPDIR", session.text("temporaryDirectory")}});
  for (const std::string& warning : session.texts("warnings"))
    print_line("warning: " + warning, Tone::notable);
  if (session.objects("runs").empty()) return;
  print("\n");
  print_table(run_rows({session}), {.heading = true, .state = 2});
}

void print_sessions(const std::vector<Fields>& sessions) {
  sessions.empty() ? print_line("No session is open.")
                   : print_table(session_rows(sessions), {.heading = true});
}

Rows session_rows(const std::vector<Fields>& sessions) {
  Rows rows{{"SESSION", "PROFILE", "RUNS", "WORKSPACE"}};
  for (const Fields& session : sessions) {
    rows.push_back({session.text("name"), session.text("profile"),
                    std::to_string(session.objects("runs").size()), session.text("workspace")});
  }
  return rows;
}

Rows run_rows(const std::vector<Fields>& sessions) {
  Rows rows{{"RUN", "SESSION", "STATE", "COMMAND"}};
  for (const Fields& session : sessions) {
    for (const Fields& run : session.objects("runs")) {
      rows.push_back({run.text("run"), session.text("name"), run.text("state"),
                      cut_to_width(printable(run.text("command")), 100)});
    }
  }
  return rows;
}

}  // namespace sbx::ctl
