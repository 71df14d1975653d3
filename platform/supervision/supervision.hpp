#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "platform/undo/undo_journal.hpp"
#include "policy/environment.hpp"
#include "policy/files/file_rules.hpp"
#include "policy/files/observe.hpp"
#include "policy/files/undoable.hpp"
#include "policy/names.hpp"
#include "policy/network/network_rules.hpp"
#include "policy/protection/protection.hpp"
#include "policy/violation/violation.hpp"

// What the daemon and a run's supervisor say to each other, one line for each message.
namespace sbx {

/// The part of a policy that a supervisor enforces.
struct Confinement {
  FileRules files;
  NetworkRules network{};
  FileRules undo_scope{};          ///< See `undo_scope`.
  Observe observe = Observe::all;  ///< Only that of the first order counts.
  Protection protection{};
  /// Whether a marked read may skip the gate. A later denial of what it could read then ends the run.
  bool takes_marks = false;
  /// The command makes no program, so a writable tree with a hidden file in it need not be covered whole.
  bool only_searches = false;
};

/// Where and how much to keep, so that the run can be undone.
struct UndoOrder {
  std::string folder;
  journal::Header header;
  std::int64_t max_copied_bytes = 0;
  std::int64_t max_bytes = 0;  ///< With the files that are moved there.
};

/// Where commands find the proxy, on loopback. Nothing listens there: the supervisor leads connections on.
/// The port is a privileged one that is assigned to nothing, so it is no server's.
constexpr std::uint16_t proxy_port = 1018;

/// What the daemon is to be for a command's connection.
enum class Service : std::uint8_t { proxy, names, tunnel, actions, datagram_names };

template <>
struct Names<Service> {
  static constexpr std::array list{"proxy", "names", "tunnel", "actions", "datagram-names"};
};

/// Travels with a connected socket, as one packet on the supervisor's `connections`.
struct Handover {
  Service service;
  std::int64_t ticket;  ///< Of the dial that a tunnel is for.
  std::string program;
  int pid;
};

namespace order {
/// The rules from now on. It comes before the launch.
struct Confine {
  Confinement confinement;
};
struct Launch {
  std::vector<std::string> words;
  Environment environment;
  std::string directory;
  unsigned umask = 022;
  bool merge_output = false;
  bool confined = true;   ///< If not, no order to confine may have come, and none may follow.
  bool terminal = false;  ///< Its streams are a terminal, which is to be its controlling one.
  std::optional<UndoOrder> undo{};
  std::string group{};    ///< The control group in which the command must run, if it has limits.
  bool no_input = false;  ///< Then it gets /dev/null: programs such as `rg` take any pipe for their input.
  std::string staging{};  ///< The folder for its writes to protected files, which is made when it is needed.
};
/// For the first process's group, or once its end has been reported for all that it left.
struct Signal {
  int number;
};
/// Ends the whole tree: SIGTERM, then SIGKILL after 2 s.
struct End {};
/// What the run has changed so far can now be undone, and what follows is kept apart from it.
struct NextStep {
  UndoOrder undo;
  bool is_idle;  ///< The step lies between two turns, so files that are open already are no part of it.
};

/// Lets a held call go: it is judged afresh, or else fails.
struct Release {
  std::int64_t ticket;
  bool judge_again;
  int error = 0;  ///< For a dial: why there is no connection. After EINPROGRESS a second release follows.
  std::vector<std::string> accepted{};  ///< For staged files: the paths to install.
  std::string text{};                   ///< For a redaction: the content, or with an error the cause.
};
}  // namespace order

namespace report {
struct Refused {
  Violation violation;
  std::int64_t ticket = 0;      ///< Not 0 if the call is held until its release.
  std::int64_t generation = 0;  ///< How many orders to confine had come when it was judged.
};
/// The caller of a held call has died.
struct Abandoned {
  std::int64_t ticket;
};
/// The rules of one more order to confine, after the first, are in force.
struct Confined {
  bool fully = true;  ///< False if the command keeps something that those rules would not have given it.
};
/// A command connects to an address beyond this machine. The call is held until its release.
struct Dial {
  std::int64_t ticket;
  Destination destination;
  bool blocks;  ///< Whether the caller expects to wait for the connection.
  std::string program;
  int pid;
};
/// A change to a protected file that no rule of the file's own has found harmless.
struct StagedFile {
  std::string path;
  std::string content;  ///< Where the new version is. Nothing is there for a removal.
  std::string rule;
  Cause cause;
  bool is_hook;
  bool may_be_known;  ///< Whether it is enough that the user has had this version.
};

/// The files of one operation. They wait for a release.
struct Staged {
  std::int64_t ticket;
  std::vector<StagedFile> files;
  std::string program;
};

/// Asks for a file with placeholders, or for an edited version with the real values. It waits for a release.
struct Redaction {
  std::int64_t ticket;
  std::string path;
  std::optional<std::string> edited;
};

/// These were not installed, and are kept for review.
struct Held {
  std::vector<StagedFile> files;
  std::string program;
};

/// The answer to an order for the next step.
struct Stepped {};

/// The command never ran. `error` is that of `execve`, or 0 if the set-up failed.
struct NotStarted {
  int error;
  std::string message;
};
/// The first process has ended. After an order to end, this comes only once the whole tree has.
struct Exited {
  int wait_status;
  int left_running;
  Undoable undo = Undoable::off;
  std::vector<std::string> unkept{};   ///< Paths whose content undo could not keep, up to 100.
  std::vector<std::string> remarks{};  ///< Sentences for the notice.
};
}  // namespace report

using Order =
    std::variant<order::Confine, order::Launch, order::Signal, order::End, order::Release, order::NextStep>;
using Report =
    std::variant<report::Refused, report::NotStarted, report::Exited, report::Abandoned, report::Confined,
                 report::Dial, report::Staged, report::Held, report::Redaction, report::Stepped>;

std::string order_line(const Order& order);
std::string report_line(const Report& report);
Order parse_order(std::string_view line);
Report parse_report(std::string_view line);
std::string handover_label(const Handover& handover);
Handover parse_handover(std::string_view label);

}  // namespace sbx
