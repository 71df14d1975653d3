#include "platform/tree/process_tree.hpp"

#include <sys/event.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <set>

#include "platform/posix/system_error.hpp"
#include "platform/tree/darwin/tree_marks.hpp"

namespace sbx {
namespace {

using Table = std::vector<ProcessFacts>;
using Spared = std::function<bool(pid_t)>;

/// The process sessions of the children that have been reaped. An unconfined run has no mark, so its orphans
/// are known only by these. No new process gets the id of a session that still has a member.
std::set<pid_t>& orphaned_sessions() {
  static std::set<pid_t> sessions;
  return sessions;
}

std::vector<pid_t> in_orphaned_sessions(const Table& table) {
  std::vector<pid_t> members;
  if (orphaned_sessions().empty()) return members;
  std::set<pid_t> inhabited;
  for (const ProcessFacts& process : table) {
    const pid_t session = ::getsid(process.id);
    if (!orphaned_sessions().contains(session)) continue;
    members.push_back(process.id);
    inhabited.insert(session);
  }
  orphaned_sessions() = std::move(inhabited);
  return members;
}

/// This process's children, and those that would be below it if orphans did not go to launchd.
std::vector<pid_t> roots_in(const Table& table, const Spared& spared) {
  const ProcessFacts self = facts_of(::getpid());
  std::vector<pid_t> roots = in_orphaned_sessions(table);
  std::vector<std::string> spared_marks;
  for (const ProcessFacts& process : table) {
    if (process.parent != self.id) continue;
    spared&& spared(process.id) ? spared_marks.push_back(mark_of(process)) : roots.push_back(process.id);
  }
  const std::string own_mark = mark_of(self);
  for (const ProcessFacts& process : table) {
    const auto carries = [&](const std::string& mark) { return has_mark(process.id, mark); };
    if (process.user == self.user && !process.ended && carries(own_mark) &&
        std::ranges::none_of(spared_marks, carries))
      roots.push_back(process.id);
  }
  return roots;
}

std::vector<pid_t> descendants_in(const Table& table, const Spared& spared) {
  std::multimap<pid_t, pid_t> by_parent;
  std::set<pid_t> unseen;
  for (const ProcessFacts& process : table) {
    by_parent.emplace(process.parent, process.id);
    if (!process.ended) unseen.insert(process.id);
  }
  std::vector<pid_t> found;
  for (std::vector<pid_t> pending = roots_in(table, spared); !pending.empty();) {
    const pid_t process = pending.back();
    pending.pop_back();
    if (unseen.erase(process) != 0) found.push_back(process);
    while (const auto child = by_parent.extract(process)) pending.push_back(child.mapped());
  }
  return found;
}

bool subscribe(int queue, int subject, std::int16_t filter, std::uint16_t flags, std::uint32_t notes,
               std::intptr_t data = 0) {
  const struct kevent change{static_cast<std::uintptr_t>(subject),
                             filter,
                             static_cast<std::uint16_t>(EV_ADD | flags),
                             notes,
                             data,
                             nullptr};
  return ::kevent(queue, &change, 1, nullptr, 0, nullptr) == 0;
}

void clear(int queue) {
  std::array<struct kevent, 64> events{};
  constexpr timespec at_once{};
  while (::kevent(queue, nullptr, 0, events.data(), events.size(), &at_once) == std::ssize(events)) {
  }
}

/// Returns whether there are any. No signal tells of an orphan's end.
bool watch_orphans(int queue) {
  constexpr int milliseconds_to_look_again = 10;
  const std::vector<pid_t> orphans = descendants();
  for (const pid_t orphan : orphans) {
    if (!subscribe(queue, orphan, EVFILT_PROC, EV_ONESHOT, NOTE_EXIT))
      subscribe(queue, 0, EVFILT_TIMER, EV_ONESHOT, 0, milliseconds_to_look_again);
  }
  return !orphans.empty();
}

}  // namespace

/// macOS has no way to. `descendants` finds the orphans all the same.
void adopt_orphans() {}

std::vector<pid_t> descendants(const Spared& spared) {
  // A process can fork and end between the listing and the look at its mark. So there is none only once a
  // listing shows nothing new, or, on a machine that is never so quiet, after several.
  constexpr int most_listings = 8;
  std::set<pid_t> listed;
  for (int listing = 0; listing < most_listings; ++listing) {
    const Table table = all_processes();
    const std::size_t known = listed.size();
    for (const ProcessFacts& process : table) listed.insert(process.id);
    if (listed.size() == known) break;
    if (std::vector<pid_t> found = descendants_in(table, spared); !found.empty()) return found;
  }
  return {};
}

TreeWatch::TreeWatch() : fd_(check(::kqueue(), "kqueue")) {
  if (!subscribe(fd(), SIGCHLD, EVFILT_SIGNAL, 0, 0)) throw SystemError(errno, "kevent");
}

bool TreeWatch::reap(const std::function<void(pid_t, int)>& ended) const {
  clear(fd());
  for (;;) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG);
    if (child <= 0) return child == 0 || watch_orphans(fd());
    if (WIFSTOPPED(status)) continue;
    orphaned_sessions().insert(child);
    ended(child, status);
  }
}

/// No mark is known here that outlasts both the daemon and the supervisor.
void succeed_other_daemons(const std::string& /*home*/) {}

}  // namespace sbx
