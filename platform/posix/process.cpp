#include "platform/posix/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <memory>

#include <sys/resource.h>
#include <algorithm>
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/search_path.hpp"

namespace sbx {
namespace {

std::vector<std::string> entries_of(const Environment& environment) {
  std::vector<std::string> entries;
  entries.reserve(environment.size());
  for (const auto& [name, value] : environment)
    entries.push_back(std::string(name).append("=").append(value));
  return entries;
}

/// Returns the copies that must stay open until the spawn.
std::vector<Fd> lay_out(posix_spawn_file_actions_t& actions, const std::vector<int>& descriptors) {
  const auto count = static_cast<int>(descriptors.size());
  std::vector<Fd> copies;
  for (int target = 0; int source : descriptors) {
    // A low number could be overwritten before its own turn.
    if (source >= 0 && source < count) {
      source = copies.emplace_back(check(::fcntl(source, F_DUPFD_CLOEXEC, count), "dup")).get();
    }
    const int error = source < 0
                          ? ::posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0)
                          : ::posix_spawn_file_actions_adddup2(&actions, source, target);
    if (error != 0) throw SystemError(error, "posix_spawn");
    ++target;
  }
  return copies;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != 0 && equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::vector<std::string> programs_on_path(const Environment& environment, std::string_view name) {
  std::vector<std::string> places = places_on_path(variable(environment, "PATH"), name);
  std::erase_if(places, [](const std::string& place) {
    return ::access(place.c_str(), X_OK) != 0 || host_disk().is_directory(place);
  });
  return places;
}

std::string current_directory() {
  std::array<char, PATH_MAX> path{};
  if (::getcwd(path.data(), path.size()) == nullptr) {
    throw SystemError(errno, "cannot find the current directory; change to one that exists");
  }
  return path.data();
}

void fill_standard_descriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) check(::open("/dev/null", O_RDWR), "cannot open /dev/null");
  }
}

void raise_descriptor_limit(std::uint64_t wanted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(wanted, limit.rlim_max));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

StringArray::StringArray(std::vector<std::string> strings) : strings_(std::move(strings)) {
  for (std::string& string : strings_) pointers_.push_back(string.data());
  pointers_.push_back(nullptr);
}

StringArray::StringArray(const Environment& environment) : StringArray(entries_of(environment)) {}

pid_t spawn(const std::vector<std::string>& words, const Environment& environment,
            const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> actions_owner(
      &actions, ::posix_spawn_file_actions_destroy);
  const std::vector<Fd> copies = lay_out(actions, descriptors);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  const std::unique_ptr<posix_spawnattr_t, int (*)(posix_spawnattr_t*)> attributes_owner(
      &attributes, ::posix_spawnattr_destroy);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  const int flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                    close_from_in_spawn(actions, static_cast<int>(descriptors.size()));
  ::posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  pid_t child = 0;
  const int error = ::posix_spawnp(&child, words.at(0).c_str(), &actions, &attributes,
                                   StringArray(words).get(), StringArray(environment).get());
  if (error != 0) throw SystemError(error, "cannot start " + words[0]);
  return child;
}

Printed run_to_end(const std::vector<std::string>& words, const Environment& environment) {
  Pipe output = make_pipe();
  const pid_t child = spawn(words, environment, {-1, output.write.get(), output.write.get()});
  output.write.close();
  std::string text = read_all(output.read.get(), std::size_t{16} << 20U);
  output.read.close();
  return {wait_for(child) == 0, std::move(text)};
}

int wait_for(pid_t child) {
  int status = 0;
  check(uninterrupted([&] { return ::waitpid(child, &status, 0); }), "waitpid");
  return status;
}

}  // namespace sbx
