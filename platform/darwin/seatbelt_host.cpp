#include "platform/darwin/seatbelt_host.hpp"

#include <libproc.h>
#include <netinet/in.h>
#include <sys/proc_info.h>
#include <sys/stat.h>

#include <fcntl.h>
#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/tree/process_tree.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// Asks for the size, and then for the list, with room for what has come in between.
template <typename Item, typename Ask>
std::vector<Item> list_of(Ask ask) {
  constexpr std::size_t spare = 64;
  const auto count = [](int bytes) { return static_cast<std::size_t>(std::max(bytes, 0)) / sizeof(Item); };
  std::vector<Item> items(count(ask(nullptr, 0)) + spare);
  items.resize(count(ask(items.data(), static_cast<int>(items.size() * sizeof(Item)))));
  return items;
}

std::vector<socket_info> sockets_of(pid_t process) {
  std::vector<socket_info> sockets;
  for (const proc_fdinfo& descriptor : list_of<proc_fdinfo>(
           [&](void* list, int size) { return ::proc_pidinfo(process, PROC_PIDLISTFDS, 0, list, size); })) {
    socket_fdinfo info{};
    if (descriptor.proc_fdtype == PROX_FDTYPE_SOCKET &&
        ::proc_pidfdinfo(process, descriptor.proc_fd, PROC_PIDFDSOCKETINFO, &info, sizeof info) > 0)
      sockets.push_back(info.psi);
  }
  return sockets;
}

/// Also in the spelling of the disk. Empty if it is missing.
std::string resolved(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return ::realpath(path.c_str(), real.data()) == nullptr ? "" : real.data();
}

std::vector<std::string> listening_sockets() {
  std::set<std::string> paths;
  for (const pid_t process : list_of<pid_t>(
           [](void* list, int size) { return ::proc_listpids(PROC_UID_ONLY, ::getuid(), list, size); })) {
    for (const socket_info& socket : sockets_of(process)) {
      if (socket.soi_kind != SOCKINFO_UN || (socket.soi_options & SO_ACCEPTCONN) == 0) continue;
      const auto& name = socket.soi_proto.pri_un.unsi_addr.ua_sun.sun_path;
      if (name[0] == '/') paths.insert(resolved(std::string(name, ::strnlen(name, sizeof name))));
    }
  }
  // A command can bind any name, and must not keep the next from starting with one that no profile holds.
  std::erase_if(paths, [](const std::string& path) { return path.empty() || !is_utf8(path); });
  return {paths.begin(), paths.end()};
}

/// False if a link has come in the way since the path was walked.
bool is_respelling(std::string_view path, std::string_view real) {
  while (!path.empty() || !real.empty()) {
    const std::string_view one = take_component(path);
    const std::string_view other = take_component(real);
    if (lower_case(one) != lower_case(other) && (seatbelt::is_ascii(one) || seatbelt::is_ascii(other)))
      return false;
  }
  return true;
}

/// The ports listen on IPv4, and an IPv6 socket keeps a mapped address in the same place.
Endpoint endpoint_of(const in4in6_addr& address, int port) {
  return {IpAddress::from_bytes(&address.i46a_addr4, sizeof address.i46a_addr4),
          ntohs(static_cast<std::uint16_t>(port))};
}

bool connects(const socket_info& socket, const Endpoint& from, const Endpoint& to) {
  const in_sockinfo& ends = socket.soi_proto.pri_tcp.tcpsi_ini;
  return socket.soi_kind == SOCKINFO_TCP && endpoint_of(ends.insi_laddr.ina_46, ends.insi_lport) == from &&
         endpoint_of(ends.insi_faddr.ina_46, ends.insi_fport) == to;
}

std::vector<std::string> user_folders() {
  std::vector<std::string> folders;
  for (const int name : {_CS_DARWIN_USER_TEMP_DIR, _CS_DARWIN_USER_CACHE_DIR}) {
    std::array<char, PATH_MAX> folder{};
    const std::string real =
        ::confstr(name, folder.data(), folder.size()) == 0 ? "" : resolved(folder.data());
    // One that has been replaced by a link must not open the link's target.
    if (is_within(real, "/private/var/folders") &&
        std::string_view(folder.data()).ends_with(real.substr(8) + "/"))
      folders.push_back(real);
  }
  return folders;
}

}  // namespace

seatbelt::Machine survey_machine() { return {user_folders(), listening_sockets()}; }

void make_own_folders(const seatbelt::OwnFolders& own) {
  // Beside each is a link to its session's temporary directory, which dangles once the session has ended.
  constexpr std::string_view link = ".owner";
  if (own.owner.empty()) return;
  for (const std::string& parent : user_folders()) {
    const std::string folder = child_path(parent, own.name);
    ::symlink(own.owner.c_str(), (folder + std::string(link)).c_str());
    if (::mkdir(folder.c_str(), 0700) != 0) continue;
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, parent)) {
      const std::string path = child_path(parent, entry.name);
      if (!entry.name.starts_with(seatbelt::OwnFolders::prefix) || !path.ends_with(link) ||
          ::access(path.c_str(), F_OK) == 0)
        continue;
      remove_tree(path.substr(0, path.size() - link.size()));
      ::unlink(path.c_str());
    }
  }
}

std::string existing_part(const std::string& path) {
  std::string existing = "/";
  std::string_view rest = path;
  for (auto name = take_component(rest); !name.empty(); name = take_component(rest)) {
    std::string child = child_path(existing, name);
    struct stat status{};
    if (::lstat(child.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) break;
    existing = std::move(child);
  }
  const std::string real = resolved(existing);
  return !real.empty() && is_respelling(existing, real) ? real : "/";
}

std::optional<Bridge::Caller> find_caller(const Endpoint& from, const Endpoint& to) {
  for (const pid_t process : descendants()) {
    if (std::ranges::none_of(sockets_of(process),
                             [&](const auto& socket) { return connects(socket, from, to); }))
      continue;
    std::array<char, (2 * MAXCOMLEN) + 1> name{};
    ::proc_name(process, name.data(), name.size());
    return Bridge::Caller{name.data(), process};
  }
  return std::nullopt;
}

}  // namespace sbx
