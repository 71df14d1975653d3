#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "policy/names.hpp"

namespace sbx {

constexpr int protocol_version = 1;
inline constexpr std::array capabilities{
    "run",      "input",          "sessions",  "check",      "events",      "approvals",
    "grants",   "child-sessions", "ledger",    "network",    "commands",    "output-shaping",
    "describe", "terminals",      "jobs",      "actions",    "undo",        "backends",
    "limits",   "overview",       "borrowing", "protection", "credentials", "watching"};

/// `broker.sock` is the agents' and `admin.sock` the user's, who may call everything.
enum class Socket : std::uint8_t { broker, admin };

template <>
struct Names<Socket> {
  static constexpr std::array list{"broker", "admin"};
};

/// Where a confined command finds its session's actions, on loopback. Nothing listens there: the command's
/// supervisor leads the connection to the daemon, which so knows whose it is.
constexpr std::uint16_t action_port = 1017;

struct Method {
  std::string_view name;
  Socket least;
  std::string_view fields;  ///< Its parameters, between spaces.
};

/// Who may call what, and with which fields. Nothing on the broker socket widens an open session.
inline constexpr auto methods = std::to_array<Method>({
    {"hello", Socket::broker, "protocol capabilities client"},
    {"run.start", Socket::broker,
     "session cwd env argv shell umask timeout stdin mergeOutput declared values unsandboxed reason shape "
     "terminal background resultFile"},
    {"run.input", Socket::broker, "run data end"},
    {"run.closeOutput", Socket::broker, "run stream"},
    {"run.borrowOutput", Socket::broker, "run stream"},
    {"run.returnOutput", Socket::broker, "run"},
    {"run.signal", Socket::broker, "run signal"},
    {"run.cancel", Socket::broker, "run"},
    {"run.resize", Socket::broker, "run rows columns redraw"},
    {"run.list", Socket::broker, "session ended"},
    {"run.show", Socket::broker, "run currentPolicy"},
    {"run.logs", Socket::broker, "run offset follow"},
    {"run.wait", Socket::broker, "run"},
    {"run.watch", Socket::admin, "run after"},
    {"session.open", Socket::broker, "session cwd env"},
    {"session.list", Socket::broker, ""},
    {"session.show", Socket::broker, "session cwd env"},
    {"session.describe", Socket::broker, "session cwd env"},
    {"session.close", Socket::broker, "session cwd env"},
    {"policy.show", Socket::broker, "session cwd env"},
    {"policy.validate", Socket::broker, "session cwd env"},
    {"policy.check", Socket::broker, "session cwd env operation target"},
    {"events.subscribe", Socket::broker, "session"},
    {"daemon.status", Socket::broker, ""},
    {"access.request", Socket::broker, "session cwd env operation target reason"},
    {"approver.attach", Socket::admin, "session"},
    {"approver.answer", Socket::admin, "id choice retry everywhere silent"},
    {"grant.add", Socket::admin, "session cwd env effect operation target always everywhere silent seconds"},
    {"grant.list", Socket::admin, "session"},
    {"grant.revoke", Socket::admin, "id"},
    {"policy.reload", Socket::admin, "session"},
    {"session.setProfile", Socket::admin, "session cwd env profile"},
    {"ledger.read", Socket::admin, "session run verdict type since until after last allTypes"},
    {"project.show", Socket::admin, "session cwd env"},
    {"project.trust", Socket::admin, "session cwd env content"},
    {"undo.begin", Socket::admin, "session cwd env paths"},
    {"daemon.shutdown", Socket::admin, "force whenIdle"},
});

}  // namespace sbx
