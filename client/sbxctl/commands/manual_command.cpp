#include <cctype>
#include <map>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/help.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

// It has no date, so that builds are reproducible.
constexpr const char* opening = R"(.TH SBXCTL 1 "" "sbx )" SBX_VERSION R"(" "sbx manual"
.nh
.ad l
.SH NAME
sbxctl \- run commands in a sandbox, and say what was refused and why
.SH SYNOPSIS
.B sbxctl
.I COMMAND
.RI [ ARGUMENT ...]
.br
.B sbxctl
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
sbx runs the commands of coding agents in a kernel sandbox.
By default a command may write its project, temporary directories and tool caches,
and read everything but your credentials.
It reaches only the hosts that you allow.
While an approver is attached, you are asked about what the policy refuses.
.PP
A session has one workspace, one policy and its grants.
The first command that needs the daemon starts it.
sbx's own lines go to standard error and start with [sbx].
)";

constexpr const char* closing = R"(.SH EXIT STATUS
.BR run ", " shell " and " action
exit with the command's own status, 128 + N after signal N, or:
.TP
.B 124
The time was up.
.TP
.B 125
sbx failed: usage, policy or set\-up.
.TP
.B 126
The command may not or cannot start.
.TP
.B 127
The program was not found.
.PP
.BR wait " and " attach
pass on the job's status.
The others exit 0, 1 for no, or 2 for an error.
.SH ENVIRONMENT
.TP
.B SBX_RUNTIME_DIR
The folder of the daemon's sockets.
The default is
.IR $XDG_RUNTIME_DIR/sbx .
.TP
.BR NO_COLOR ", " TERM
There is no colour if the first is set and not empty, or the second is dumb.
.SH FILES
.TP
.I $XDG_CONFIG_HOME/sbx/policy.json
Your policy, by default under
.IR \(ti/.config .
.TP
.I .sbx/policy.json
A project's policy.
It only narrows until you trust it.
.TP
.I $XDG_STATE_HOME/sbx/
The ledger, saved grants, the daemon's log and what is kept for undo.
.TP
.I $XDG_DATA_HOME/sbx/
Private homes and saved output.
.SH SEE ALSO
.BR sbxd (1),
.BR sbx\-warden (1),
.BR sbx\-policy (5)
)";

/// One line of text, in which no character is a request or becomes a typographic one.
std::string roff(std::string_view text) {
  const std::map<char, std::string> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'`', "\\(ga"},
                                            {'~', "\\(ti"}, {'^', "\\(ha"}, {'"', "\\(dq"}};
  std::string line = "\\&";
  for (const char byte : text) line += escapes.contains(byte) ? escapes.at(byte) : std::string(1, byte);
  return line + "\n";
}

std::string section_of(const CommandSpec& command) {
  std::string text = ".SS " + roff(usage_of(command)) + roff(std::string(command.summary) + ".");
  for (const Option& option : command.options)
    text += ".TP\n.B " + roff(label_of(option)) + roff(std::string(option.help) + ".");
  text += ".PP\nFor example:\n.PP\n.RS 4\n.nf\n";
  for (const std::string& line : split(command.examples, '\n')) text += roff(line);
  return text + ".fi\n.RE\n";
}

}  // namespace

int print_manual(const Arguments&) {
  std::string page = opening;
  for (const Topic& topic : command_table()) {
    std::string title(topic.title);
    for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
    page += ".SH " + title + "\n";
    for (const CommandSpec& command : topic.commands()) page += section_of(command);
  }
  print(page + closing);
  return 0;
}

}  // namespace sbx::ctl
