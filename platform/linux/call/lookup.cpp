#include "platform/linux/call/lookup.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr int max_links = 40;
constexpr std::string_view deleted = " (deleted)";

bool is_memory_file(const FileStatus& status) {
  static const dev_t device = status_of(Fd(::memfd_create("sbx", MFD_CLOEXEC)).get()).st_dev;
  return status.st_dev == device;
}

std::string name_in(const Fd& parent, const FileStatus& wanted) {
  for (const DirectoryEntry& entry : list_directory(parent.get(), ".")) {
    FileStatus status{};
    if (entry.type == DirectoryEntry::Type::directory &&
        ::fstatat(parent.get(), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        same_file(status, wanted)) {
      return entry.name;
    }
  }
  throw SystemError(ENAMETOOLONG, "path");
}

/// The kernel tells no path beyond 4,096 bytes, yet `rm -r` must get through a deeper tree.
std::string long_directory_path(int directory) {
  std::string tail;
  for (Fd below = duplicate(directory);;) {
    Fd parent(check(::openat(below.get(), "..", O_PATH | O_CLOEXEC), "openat"));
    tail.insert(0, "/" + name_in(parent, status_of(below.get())));
    if (const auto head = read_link(AT_FDCWD, own_fd_path(parent.get()))) return *head + tail;
    below = std::move(parent);
  }
}

/// Nothing for a file, not a directory, whose path is too long to be told.
std::optional<std::string> kernel_path(int fd, const FileStatus& status) {
  auto path = read_link(own_descriptors(), std::to_string(fd));
  if (!path && errno != ENAMETOOLONG) throw SystemError(errno, "readlink");
  if (!path) return S_ISDIR(status.st_mode) ? std::optional(long_directory_path(fd)) : std::nullopt;
  if (!path->starts_with('/')) return "";
  if (!path->ends_with(deleted)) return path;
  if (is_memory_file(status)) return "";
  FileStatus named{};
  if (::lstat(path->c_str(), &named) != 0 || !same_file(named, status))
    path->resize(path->size() - deleted.size());
  return path;
}

Fd open_callers(const Call& call, int fd) {
  Fd pinned(call.in_proc([entry = Call::proc_entry(fd)](const ThreadFolder& folder) {
    return ::openat(folder.fd.get(), entry.c_str(), O_PATH | O_CLOEXEC);
  }));
  if (!pinned) throw SystemError(errno == ENOENT ? EBADF : errno, "descriptor");
  return pinned;
}

}  // namespace

Lookup::Lookup(Call& call, Name name, std::uint64_t restrictions)
    : call_(call), text_(std::move(name.text)), restrictions_(restrictions) {
  if (text_.empty()) throw SystemError(ENOENT, "empty path");
  if (!text_.starts_with('/') || (restrictions & RESOLVE_IN_ROOT) != 0)
    base_ = open_callers(call, name.directory);
}

Fd Lookup::open_from_base(const std::string& text, int flags) const {
  const open_how how{static_cast<unsigned>(O_PATH | O_CLOEXEC | flags), 0,
                     restrictions_ != 0 ? restrictions_ | RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS};
  return Fd(::syscall(SYS_openat2, base_ ? base_.get() : AT_FDCWD, text.c_str(), &how, sizeof how));
}

/// The kernel never follows a link for us, since it would take /proc/self to be the warden.
Fd Lookup::walk(int flags) {
  for (;;) {
    if (text_.empty()) return duplicate(base_.get());
    Fd file = open_from_base(text_, flags);
    if (file || errno != ELOOP || restrictions_ != 0) return file;
    expand_first_link();
  }
}

void Lookup::expand_first_link() {
  if (++links_ > max_links) throw SystemError(ELOOP, "path");
  std::string_view rest = text_;
  for (auto name = take_component(rest); !name.empty(); name = take_component(rest)) {
    const std::size_t end = text_.size() - rest.size();
    if (!read_link(base_ ? base_.get() : AT_FDCWD, text_.substr(0, end)) && errno == EINVAL) continue;
    const std::string link(name);
    Fd directory = open_from_base(text_.substr(0, end - name.size()) + ".", O_DIRECTORY);
    // Where another thread has changed a link meanwhile, the next round starts afresh.
    if (!directory) return;
    std::string target;
    if (is_procfs(directory.get()) && follow_proc_link(directory, link, target)) {
      text_ = rest.empty() ? "" : "." + std::string(rest);
      return;
    }
    if (target.empty()) target = read_link(directory.get(), link).value_or(link);
    // The kernel may refuse to follow another user's link in a sticky directory (fs.protected_symlinks).
    if ((status_of(directory.get()).st_mode & S_ISVTX) != 0 &&
        ::faccessat(directory.get(), link.c_str(), F_OK, 0) != 0 && errno == EACCES) {
      throw SystemError(EACCES, "link");
    }
    const bool names_directory = creating_ && rest.empty() && target.ends_with('/');
    text_ = target + std::string(rest);
    base_ = std::move(directory);
    // An error on the way to the last name comes first.
    if (names_directory) throw SystemError(EISDIR, entry().path);
    return;
  }
}

/// Returns true if the link was one that leads to an object and not to a path; the base is then that object.
bool Lookup::follow_proc_link(const Fd& directory, const std::string& name, std::string& target) {
  personal_ = true;
  if (name == "self" || name == "thread-self") {
    target =
        std::to_string(call_.process()) + (name == "self" ? "" : "/task/" + std::to_string(call_.thread()));
    return false;
  }
  const std::string path =
      child_path(kernel_path(directory.get(), status_of(directory.get())).value_or(""), name);
  const auto owner = process_entry(path);
  if (!owner) return false;
  Fd object(check(::openat(directory.get(), name.c_str(), O_PATH | O_CLOEXEC), "openat"));
  if (owner->id != call_.thread() && !GateState::is_in_run(owner->id)) {
    throw Refusal(fixed_violation(Kind::file, "read", path, {Reason::foreign_process_file}));
  }
  base_ = std::move(object);
  return true;
}

std::string Lookup::path_of(const Fd& file, const FileStatus& status) const {
  // Without links or `..`, an absolute name is the real path, and asking the kernel would only cost time.
  if (restrictions_ == 0 && text_.starts_with('/') && text_.find("/..") == std::string::npos)
    return tidy_path(text_);
  if (auto path = kernel_path(file.get(), status)) return std::move(*path);
  const std::size_t name = text_.rfind('/') + 1;
  const Fd parent = open_from_base(text_.substr(0, name) + ".", O_DIRECTORY);
  FileStatus named{};
  if (!parent || ::fstatat(parent.get(), &text_[name], &named, AT_SYMLINK_NOFOLLOW) != 0 ||
      !same_file(named, status)) {
    throw SystemError(ENAMETOOLONG, "path");
  }
  return child_path(kernel_path(parent.get(), status_of(parent.get())).value_or(""), &text_[name]);
}

std::optional<Pinned> Lookup::find(Follow follow) {
  Fd file = walk(follow == Follow::yes ? 0 : O_NOFOLLOW);
  if (!file && errno == ENOENT) return std::nullopt;
  const FileStatus status = status_of(check(file.get(), "openat2"));
  std::string path = path_of(file, status);
  // Under restrictions the kernel has followed the links, and took /proc/self to be the warden.
  if (restrictions_ != 0 && is_within(path, "/proc/" + std::to_string(::getpid())))
    throw SystemError(ENOSYS, "openat2");
  return Pinned{std::move(file), status, std::move(path)};
}

std::optional<Pinned> Lookup::find_for_creation(Follow follow) {
  creating_ = true;
  for (;;) {
    auto found = find(follow);
    if (found || restrictions_ == 0 || follow == Follow::no) return found;
    // Under restrictions the kernel has followed the links, and does not tell where a dangling one leads.
    const Fd last = open_from_base(text_, O_NOFOLLOW);
    const auto target = last ? read_link(last.get(), "") : std::nullopt;
    if (!target) return std::nullopt;
    if (++links_ > max_links) throw SystemError(ELOOP, "path");
    text_ = target->starts_with('/') ? *target : text_.substr(0, text_.rfind('/') + 1) + *target;
  }
}

Pinned Lookup::file(Follow follow) {
  auto found = find(follow);
  if (!found) throw SystemError(ENOENT, "openat2");
  return std::move(*found);
}

Entry Lookup::entry() {
  const std::size_t last = text_.find_last_not_of('/');
  const bool trailing_slash = last + 1 < text_.size();
  const std::size_t first = last == std::string::npos ? text_.size() : text_.rfind('/', last) + 1;
  std::string name = last == std::string::npos ? "/" : text_.substr(first, last + 1 - first);
  text_ = text_.substr(0, first) + ".";
  Pinned directory = file(Follow::yes);
  std::string path = child_path(directory.path, name);
  return {std::move(directory.fd), std::move(name), trailing_slash, std::move(path)};
}

bool surely_within_ruleset(Call& call, const Name& name) {
  if (name.text.empty() || !call.judgement().ruleset_is_exact) return false;
  if (name.text.starts_with('/')) return call.state().ruleset.surely_covers(name.text);
  std::optional<std::string> base;
  call.in_proc([&](const ThreadFolder& folder) {
    base = read_link(folder.fd.get(), Call::proc_entry(name.directory));
    return base ? 0 : -1;
  });
  return base && base->starts_with('/') && !base->ends_with(deleted) &&
         call.state().ruleset.surely_covers(child_path(*base, name.text));
}

Entry entry_at(const std::string& path) {
  Fd directory = try_enter_without_links(parent_path(path));
  check(directory.get(), "cannot enter its folder");
  return {std::move(directory), std::string(base_name(path)), false, path};
}

void with_access_to(const Fd& directory, const std::function<void()>& work) {
  const std::string handle = own_fd_path(directory.get());
  const mode_t mode = status_of(directory.get()).st_mode & 07777U;
  if ((mode & S_IRWXU) == S_IRWXU || ::chmod(handle.c_str(), mode | S_IRWXU) != 0) return work();
  const std::shared_ptr<void> closing(nullptr, [&](void*) { ::chmod(handle.c_str(), mode); });
  work();
}

void with_access_to(const std::string& path, const std::function<void()>& work) {
  if (path == "/" || ::faccessat(AT_FDCWD, parent_path(path).c_str(), W_OK | X_OK, AT_EACCESS) == 0 ||
      errno != EACCES)
    return work();
  with_access_to(parent_path(path), [&] {
    const Fd parent = try_enter_without_links(parent_path(path));
    parent ? with_access_to(parent, work) : work();
  });
}

Pinned pin_own(Fd fd) {
  const FileStatus status = status_of(fd.get());
  auto path = kernel_path(fd.get(), status);
  if (!path) throw SystemError(ENAMETOOLONG, "path");
  return {std::move(fd), status, std::move(*path)};
}

Pinned pin_descriptor(Call& call, int fd) { return pin_own(open_callers(call, fd)); }

Pinned pin_at(Call& call, Name name, int flags) {
  if ((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0) throw SystemError(EINVAL, "flags");
  if (name.text.empty() && (flags & AT_EMPTY_PATH) != 0) return pin_descriptor(call, name.directory);
  return Lookup(call, std::move(name)).file((flags & AT_SYMLINK_NOFOLLOW) != 0 ? Follow::no : Follow::yes);
}

}  // namespace sbx
