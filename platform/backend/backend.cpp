#include "platform/backend/backend.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <csignal>
#include <stdexcept>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/lists.hpp"

namespace sbx {

SupervisorProgram::SupervisorProgram(std::string path, bool outlives_upgrade)
    : path_(std::move(path)), outlives_upgrade_(outlives_upgrade) {
  file_ = Fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
}

bool SupervisorProgram::is_in_place() const {
  FileStatus named{};
  return ::stat(path_.c_str(), &named) == 0 && same_file(named, status_of(file_.get()));
}

pid_t SupervisorProgram::spawn_same(const std::vector<int>& descriptors) const {
  if (!file_)
    throw std::runtime_error(
        path_ + " is missing. Put all of sbx's programs in one folder, then run: sbxctl shutdown");
  if (is_in_place()) {
    const pid_t started = spawn({path_}, {}, descriptors);
    if (is_in_place()) return started;
    ::kill(started, SIGKILL);
    wait_for(started);
  }
  if (!outlives_upgrade_)
    throw std::runtime_error(path_ + " has been replaced or moved; run: sbxctl shutdown");
  std::vector<int> with_program = descriptors;
  with_program.push_back(file_.get());
  return spawn({"/proc/self/fd/" + std::to_string(descriptors.size())}, {}, with_program);
}

Supervisor SupervisorProgram::start(const std::array<int, 3>& streams, const std::vector<int>& extra) const {
  auto [ours, theirs] = make_socket_pair(SOCK_STREAM);
  auto [received, sent] = make_socket_pair(SOCK_SEQPACKET);
  std::vector<int> descriptors{streams[0], streams[1], streams[2], theirs.get(), sent.get()};
  append(descriptors, extra);
  return {spawn_same(descriptors), std::move(ours), std::move(received)};
}

}  // namespace sbx
