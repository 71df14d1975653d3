#include "platform/linux/call/kept_sockets.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/tree/process_tree.hpp"

namespace sbx {
namespace {

constexpr std::size_t most_kept = 512;
constexpr std::size_t most_remembered = 4096;

/// Adds what each descriptor of the process links to, as in `socket:[123]`.
void add_descriptors(pid_t process, std::set<std::string>& links) {
  const Fd folder(::open(proc_path(process, "fd").c_str(), O_PATH | O_CLOEXEC));
  try {
    for (const DirectoryEntry& entry : list_directory(folder.get(), "."))
      links.insert(read_link(folder.get(), entry.name).value_or(""));
  } catch (const SystemError&) {
    // The process has ended.
    return;
  }
}

std::optional<int> tcp_state(const char* table, ino_t inode) {
  constexpr std::size_t state_column = 3;
  std::istringstream lines(try_read_file(table).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::array<std::string, 10> columns;
    for (std::string& column : columns) words >> column;
    if (columns.back() == std::to_string(inode)) return std::stoi(columns[state_column], nullptr, 16);
  }
  return std::nullopt;
}

}  // namespace

void KeptSockets::make_room() {
  const std::scoped_lock lock(mutex_);
  if (kept_.size() >= next_sweep_) sweep_locked();
  if (kept_.size() >= most_kept) throw SystemError(ENOBUFS, "socket");
}

void KeptSockets::keep(Fd socket) {
  const ino_t inode = status_of(socket.get()).st_ino;
  const std::scoped_lock lock(mutex_);
  kept_.insert_or_assign(inode, std::move(socket));
}

Fd KeptSockets::find(ino_t inode) {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(inode);
  return found == kept_.end() ? Fd() : duplicate(found->second.get());
}

void KeptSockets::release(const Fd& socket, Use use) {
  const std::scoped_lock lock(mutex_);
  if (kept_.empty()) return;
  const ino_t inode = status_of(socket.get()).st_ino;
  kept_.erase(inode);
  released_.emplace_front(inode, use);
  if (released_.size() > most_remembered) released_.pop_back();
}

std::optional<KeptSockets::Use> KeptSockets::use_of(ino_t inode) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(released_, inode, &std::pair<ino_t, Use>::first);
  return found == released_.end() ? std::nullopt : std::optional(found->second);
}

void KeptSockets::sweep() {
  const std::scoped_lock lock(mutex_);
  // One is the socket of the call at hand.
  if (kept_.size() > 1) sweep_locked();
}

void KeptSockets::sweep_locked() {
  std::set<std::string> links;
  // Twice, because a socket may pass to a new child or another number during one look.
  for (int look = 0; look < 2; ++look) {
    for (const pid_t process : descendants()) add_descriptors(process, links);
  }
  std::erase_if(kept_, [&](const auto& kept) {
    return !links.contains("socket:[" + std::to_string(kept.first) + "]");
  });
  next_sweep_ = std::clamp(2 * kept_.size(), first_sweep, most_kept);
}

int error_of_second_connect(ino_t inode) {
  auto state = tcp_state("/proc/net/tcp", inode);
  if (!state) state = tcp_state("/proc/net/tcp6", inode);
  // A socket whose attempt has failed is in no table.
  if (!state) return ECONNREFUSED;
  return *state == TCP_SYN_SENT || *state == TCP_SYN_RECV ? EALREADY : EISCONN;
}

}  // namespace sbx
