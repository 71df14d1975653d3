#include "platform/linux/bubblewrap/bwrap_command.hpp"

#include <array>
#include <stdexcept>
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

using Words = std::vector<std::string>;

/// On a read-only mount of its own, so that it can be executed under any policy, and changed under none.
constexpr const char* warden_inside = "/dev/sbx-bubblewrap";

bool is_roots_alone(std::string path) {
  for (;; path = parent_path(path)) {
    FileStatus status{};
    if (::lstat(path.c_str(), &status) != 0 || status.st_uid != 0) return false;
    // Nix's store is open to a group, and sticky.
    if ((status.st_mode & 022U) != 0 && (status.st_mode & S_ISVTX) == 0) return false;
    if (path == "/") return true;
  }
}

Words words_to_mount(const Mount& mount, int& blank) {
  const std::string& path = mount.path;
  switch (mount.kind) {
    case Mount::Kind::readable: return {"--ro-bind", path, path};
    case Mount::Kind::writable: return {"--bind", path, path};
    case Mount::Kind::device: return {"--dev-bind", path, path};
    case Mount::Kind::hidden_file:
      return {"--perms", "0000", "--ro-bind-data", std::to_string(blank++), path};
    case Mount::Kind::hidden_folder: return path == "/" ? Words{} : Words{"--tmpfs", path};
    case Mount::Kind::way: return {"--dir", path};
    case Mount::Kind::link: return {"--symlink", mount.link_target, path};
    case Mount::Kind::devices: return {"--dev", path};
    case Mount::Kind::processes: return {"--proc", path};
  }
  return {};
}

/// Once all is in it: a folder of ours can be passed but not listed, and takes no write that would vanish.
Words words_to_seal(const Mount& mount, bool is_empty) {
  Words words;
  if (mount.kind == Mount::Kind::hidden_folder || mount.kind == Mount::Kind::way)
    words = {"--chmod", is_empty ? "0000" : "0111", mount.path};
  if (mount.kind == Mount::Kind::hidden_folder || mount.kind == Mount::Kind::devices)
    append(words, {"--remount-ro", mount.path});
  return words;
}

}  // namespace

std::string find_bwrap() {
  constexpr std::array places{"/usr/bin/bwrap", "/bin/bwrap", "/usr/local/bin/bwrap",
                              "/run/current-system/sw/bin/bwrap"};
  std::string problem = "bwrap is not in /usr/bin, /bin or /usr/local/bin; install the package bubblewrap";
  for (const char* place : places) {
    if (::access(place, X_OK) != 0) continue;
    std::string real = real_path(place);
    if (is_roots_alone(real)) return real;
    problem = real + " or a folder above it is not root's alone; install the system's package bubblewrap";
  }
  throw std::runtime_error(problem);
}

Words bwrap_command(const std::vector<Mount>& mounts, const BwrapSetting& setting) {
  Words words{setting.bwrap,       "--unshare-user",
              "--unshare-pid",     "--unshare-net",
              "--unshare-ipc",     "--new-session",
              "--die-with-parent", "--as-pid-1",
              "--cap-drop",        "ALL",
              "--chdir",           "/",
              "--seccomp",         std::to_string(inside_fd::filter)};
  int blank = inside_fd::first_blank;
  for (const Mount& mount : mounts) append(words, words_to_mount(mount, blank));
  append(words, {"--ro-bind", setting.warden, warden_inside});
  // The new /dev/pts lacks it, and `ttyname` finds it here.
  if (!setting.terminal.empty()) append(words, {"--dev-bind", setting.terminal, "/dev/console"});
  for (std::size_t at = mounts.size(); at-- > 0;) {
    const bool is_empty = at + 1 == mounts.size() || !is_within(mounts[at + 1].path, mounts[at].path);
    append(words, words_to_seal(mounts[at], is_empty));
  }
  append(words, {"--", warden_inside, inside_option, std::to_string(setting.sockets)});
  return words;
}

}  // namespace sbx
