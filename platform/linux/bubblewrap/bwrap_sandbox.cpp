#include "platform/linux/bubblewrap/bwrap_sandbox.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <algorithm>
#include <set>
#include "platform/linux/bubblewrap/bwrap_command.hpp"
#include "platform/linux/bubblewrap/mount_table.hpp"
#include "platform/linux/bubblewrap/run_ports.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/tree/process_tree.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

/// bwrap makes an empty file or folder to mount on if a path has gone since the plan was made.
void remove_placeholders(const std::vector<Mount>& mounts) {
  for (const Mount& mount : mounts) {
    FileStatus status{};
    if (mount.inode == 0 || ::lstat(mount.path.c_str(), &status) != 0 || status.st_uid != ::geteuid())
      continue;
    const bool is_blank_file = status.st_mode == (S_IFREG | 0444U) && status.st_size == 0;
    if (is_blank_file && !mount.is_in_place()) ::unlink(mount.path.c_str());
    if (mount.kind == Mount::Kind::hidden_folder && !mount.is_in_place()) ::rmdir(mount.path.c_str());
  }
}

}  // namespace

BwrapSandbox::BwrapSandbox(const std::vector<Mount>& mounts, const NetworkRules& network, int filter) {
  const auto ports = ports_for(network);
  auto [set_up, theirs] = make_socket_pair(SOCK_SEQPACKET);
  start(mounts, ports.size(), filter, theirs.get());
  theirs.close();
  try {
    const Fd root = receive(set_up);
    mount_table_ = receive(set_up);
    check_mounts(mounts, root);
    route_everything_here(receive(set_up));
    for (const auto& [port, service] : ports) ports_.push_back(listen_inside(receive(set_up), port, service));
  } catch (const std::exception&) {
    set_up.close();
    finish();
    remove_placeholders(mounts);
    throw;
  }
}

void BwrapSandbox::start(const std::vector<Mount>& mounts, std::size_t sockets, int filter, int set_up) {
  auto [ours, theirs] = make_socket_pair(SOCK_STREAM);
  Pipe complaints = make_pipe();
  // bwrap reads it, and all supervisors share the offset of theirs.
  const Fd own_filter = open_file(own_fd_path(filter), O_RDONLY);
  std::vector<int> descriptors{-1,
                               -1,
                               complaints.write.get(),
                               theirs.get(),
                               set_up,
                               STDIN_FILENO,
                               STDOUT_FILENO,
                               STDERR_FILENO,
                               own_filter.get()};
  descriptors.resize(inside_fd::first_blank + static_cast<std::size_t>(std::ranges::count(
                                                  mounts, Mount::Kind::hidden_file, &Mount::kind)),
                     -1);
  const char* terminal = ::ttyname(STDIN_FILENO);
  const BwrapSetting setting{find_bwrap(), program_directory() + "/sbx-bubblewrap",
                             terminal != nullptr ? terminal : "", sockets};
  bwrap_ = spawn(bwrap_command(mounts, setting), {}, descriptors);
  channel_ = std::move(ours);
  complaints_ = std::move(complaints.read);
}

Fd BwrapSandbox::receive(const Fd& set_up) {
  auto packet = receive_packet(set_up.get());
  if (packet && packet->fd) return std::move(packet->fd);
  if (packet) throw SystemError(EMFILE, "cannot take a descriptor from the sandbox");
  const std::string said(trim(read_all(complaints_.get(), 4096)));
  throw std::runtime_error(said.empty() ? "bwrap ended without a word" : said);
}

/// bwrap follows links, and another command may have put one in the way since the plan was made.
void BwrapSandbox::check_mounts(const std::vector<Mount>& mounts, const Fd& root) const {
  std::multiset<std::string> points;
  for (MountEntry& entry : read_mount_table(read_all(mount_table_.get())))
    points.insert(std::move(entry.point));
  for (const Mount& mount : mounts) {
    if (mount.kind == Mount::Kind::way || mount.kind == Mount::Kind::link) continue;
    const bool is_bound = mount.kind == Mount::Kind::readable || mount.kind == Mount::Kind::writable ||
                          mount.kind == Mount::Kind::device;
    FileStatus status{};
    const bool same = !is_bound || (::fstatat(root.get(), mount.path.c_str() + 1, &status,
                                              AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
                                    status.st_dev == mount.device && status.st_ino == mount.inode);
    const auto point = points.find(mount.path);
    if (!same || point == points.end() || (mount.inode != 0 && !mount.is_in_place()))
      throw std::runtime_error(mount.path + " changed while it was being mounted; try again");
    points.erase(point);
  }
}

pid_t BwrapSandbox::first_process() const {
  std::vector<pid_t> others = descendants();
  std::erase(others, bwrap_);
  if (others.size() != 1) throw std::runtime_error("cannot find the sandbox's first process");
  return others.front();
}

bool BwrapSandbox::is_untouched() const {
  std::array<pollfd, 2> signs{{{channel_.get(), POLLIN, 0}, {mount_table_.get(), POLLPRI, 0}}};
  return ::poll(signs.data(), signs.size(), 0) == 0;
}

bool BwrapSandbox::finish() {
  if (bwrap_ == 0) return false;
  channel_.close();
  const int status = wait_for(std::exchange(bwrap_, 0));
  // If bwrap was killed, the first process is our child now, and the last of its namespace to go.
  while (uninterrupted([] { return ::wait(nullptr); }) > 0) continue;
  return status == 0;
}

}  // namespace sbx
