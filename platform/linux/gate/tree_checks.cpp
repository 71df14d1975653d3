#include "platform/linux/gate/tree_checks.hpp"

#include <fcntl.h>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/file_checks.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx::gated {
namespace {

/// The disk as it will be once a call is done.
class NextDisk final : public Disk, public Provenance {
 public:
  struct Effect {
    std::string gone{};    ///< Nothing is there any more.
    std::string come{};    ///< It holds what `gone` held, or is new.
    std::string linked{};  ///< A project links to it.
  };

  NextDisk(Effect effect, const Provenance& provenance)
      : effect_(std::move(effect)), provenance_(provenance) {}

  [[nodiscard]] bool exists(const std::string& path) const override {
    return path == effect_.come || host_disk().exists(now(path));
  }
  [[nodiscard]] bool is_directory(const std::string& path) const override {
    return host_disk().is_directory(now(path));
  }
  [[nodiscard]] bool is_closed(const std::string& path) const override {
    return host_disk().is_closed(now(path));
  }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return host_disk().link_target(now(path));
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override {
    return host_disk().read(now(path), limit);
  }
  [[nodiscard]] std::vector<std::string> subdirectories(const std::string&, std::size_t) const override {
    return {};
  }
  [[nodiscard]] std::vector<std::string> links(const std::string&, std::size_t) const override { return {}; }

  [[nodiscard]] bool is_made(const std::string& path) const override {
    return provenance_.is_made(now(path));
  }
  [[nodiscard]] bool is_linked_to(const std::string& path) const override {
    return (!effect_.linked.empty() && is_within(path, effect_.linked)) || provenance_.is_linked_to(path);
  }

 private:
  [[nodiscard]] std::string now(const std::string& path) const {
    if (effect_.gone.empty()) return path;
    if (!effect_.come.empty() && is_within(path, effect_.come))
      return effect_.gone + path.substr(effect_.come.size());
    return is_within(path, effect_.gone) ? "/dev/null/gone" : path;
  }

  Effect effect_;
  const Provenance& provenance_;
};

/// Walks a tree, and compares what protects each entry now with what will.
class TreeCheck {
 public:
  TreeCheck(Call& call, NextDisk::Effect effect, int nesting = 0)
      : call_(call),
        protection_(call.state().protection),
        now_(protection_.protector()),
        disk_(std::move(effect), protection_.provenance),
        next_(now_.on(disk_, disk_)),
        nesting_(nesting) {}

  [[nodiscard]] const Disk& disk() const { return disk_; }

  /// The tree is at `from` now, and will be at `to`.
  void run(const std::string& from, const std::string& to, mode_t type) {
    root_ = from;
    const Fd parent = try_enter_without_links(parent_path(from));
    visit(parent.get(), {from, now_.rules().at(from)}, {to, now_.rules().at(to)}, type, 0);
    for (const auto& step : steps_) step();
    if (S_ISDIR(type)) protection_.forget();
  }

  void check_link(const std::string& link, const std::string& target) {
    if (next_.is_on_the_way(link)) refuse(link, Access::write, Reason::link_on_the_way);
    if (next_.is_free(parent_path(link))) return;
    const std::string real = follow_links(disk_, absolute_path(parent_path(link), target)).target;
    const bool exposes = next_.is_scratch(real) ? !contains(next_.protection().shared_temp, real)
                                                : next_.is_dependency(real) && !next_.is_dependency(link);
    if (!exposes || (nesting_ != 0 && is_within(real, root_))) return;
    constexpr int deepest_nesting = 8;
    if (nesting_ == deepest_nesting) refuse(link, Access::write, Reason::too_many_links);
    // That place must hold still too.
    call_.tree_lock->widen();
    if (FileStatus status{}; ::lstat(real.c_str(), &status) == 0 && S_ISDIR(status.st_mode))
      TreeCheck(call_, {.linked = real}, nesting_ + 1).run(real, real, S_IFDIR);
    protection_.provenance.add_link(link, real);
  }

 private:
  struct End {
    std::string path;
    FileRules::Place place;

    [[nodiscard]] End child(const std::string& name) const {
      return {child_path(path, name), place.child(name)};
    }
  };

  [[noreturn]] static void refuse(const std::string& path, Access access, Reason why) {
    throw Refusal(fixed_violation(Kind::file, std::string(name_of(access)), path, {why}));
  }

  void visit(int parent, const End& from, const End& to, mode_t type, int depth) {
    constexpr std::size_t most_entries = 2'000'000;
    if (++visited_ > most_entries) refuse(root_, Access::remove, Reason::too_many_entries);
    const bool moves = from.path != to.path;
    if (moves && depth != 0) check_rules(from, to, type);
    const auto was = now_.find(from.path);
    const auto will_be = next_.find(to.path);
    const bool stays_protected = was && (!moves || check_departure(from.path, *was, will_be));
    if (will_be && !stays_protected && !S_ISDIR(type)) check_content(from.path, to.path, *will_be);
    if (S_ISLNK(type) && !stays_protected)
      check_link(to.path, read_link(parent, std::string(base_name(from.path))).value_or(""));
    if (S_ISREG(type) && moves && leaves_dependencies(from.path, to.path)) {
      steps_.emplace_back([this, path = from.path] {
        if (FileStatus status{}; ::lstat(path.c_str(), &status) == 0) unshare_dependency(call_, path, status);
      });
    }
    if (S_ISDIR(type)) visit_folder(parent, from, to, depth);
  }

  bool leaves_dependencies(const std::string& from, const std::string& to) {
    const std::string folder = parent_path(from);
    if (folder != last_folder_) {
      last_folder_ = folder;
      last_leaves_ = now_.is_dependency(folder) && !next_.is_dependency(parent_path(to));
    }
    return last_leaves_;
  }

  static void check_rules(const End& from, const End& to, mode_t type) {
    if (const Decision out = from.place.decide(Access::remove); !out.allowed)
      throw Refusal(file_violation(from.path, out));
    if (const Decision in = to.place.decide(Access::write); !in.allowed)
      throw Refusal(file_violation(to.path, in));
    if (auto violation = misplacement(to.place, to.path, type)) throw Refusal(std::move(*violation));
  }

  /// Returns true if it only travels with its project, and stays as protected as it is.
  bool check_departure(const std::string& path, const ProtectedPath& was,
                       const std::optional<ProtectedPath>& will_be) {
    if (was.origin == code_origin && will_be && will_be->origin == code_origin &&
        is_within(was.holder, root_))
      return true;
    if (!now_.is_disposable(was)) throw Refusal(protection_violation(path, Access::remove, was));
    return false;
  }

  void check_content(const std::string& from, const std::string& to, const ProtectedPath& found) {
    const Version version = version_at(AT_FDCWD, from);
    // The rule for git-lfs's hooks holds, since that may have made them where the tree was.
    const auto harm = found.kind == ProtectedPath::Kind::cache_entry
                          ? std::nullopt
                          : harm_in({to, found, {}, version, "git-lfs"}, next_, call_.network());
    if (harm) {
      Violation violation = protection_violation(to, Access::write, found);
      violation.cause = harm->cause;
      throw Refusal(std::move(violation));
    }
    if (found.kind == ProtectedPath::Kind::cache_entry) return;
    steps_.emplace_back([this, from, version] {
      const Entry entry = entry_at(from);
      protection_.staging.install(entry, version, entry.status().value_or(FileStatus()).st_mode);
    });
  }

  void check_repository(const std::string& from, const std::string& to) {
    if (next_.is_free(to) || !is_git_directory(disk_, to)) return;
    const bool was_watched = is_git_directory(host_disk(), from) && !now_.is_free(from);
    if (was_watched && from == to) return;
    if (was_watched && !protection_.provenance.is_made(from))
      throw Refusal(protection_violation(from, Access::remove,
                                         {ProtectedPath::Kind::git_config, from, from, git_origin}));
    // What its configuration names lies beside it.
    if (from == root_) call_.tree_lock->widen();
    const auto harm =
        base_name(to) == ".git" ? harm_in_new_repository(parent_path(to), to, next_) : std::nullopt;
    if (harm) throw Refusal(fixed_violation(Kind::file, "write", to, harm->cause));
    if (!was_watched)
      steps_.emplace_back([this, from, to] { protection_.repositories.note_arrival(call_, from, to); });
  }

  void visit_folder(int parent, const End& from, const End& to, int depth) {
    constexpr int deepest = 256;
    const bool is_ruled =
        from.place.may_hold(Effect::deny, Access::remove) || to.place.may_hold(Effect::deny, Access::remove);
    if (!is_ruled && now_.is_sandbox_own(from.path) && next_.is_sandbox_own(to.path)) return;
    const Fd folder(::openat(parent, std::string(base_name(from.path)).c_str(),
                             O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC));
    if (!folder || depth == deepest) refuse(from.path, Access::remove, Reason::unlistable);
    with_access_to(folder, [&] {
      const auto entries = try_list_directory(folder.get(), ".");
      if (!entries) refuse(from.path, Access::remove, Reason::unlistable);
      check_repository(from.path, to.path);
      for (const DirectoryEntry& entry : *entries) {
        const bool is_link = entry.type == DirectoryEntry::Type::link;
        const mode_t type = entry.type == DirectoryEntry::Type::directory ? S_IFDIR
                            : is_link                                     ? S_IFLNK
                                                                          : S_IFREG;
        visit(folder.get(), from.child(entry.name), to.child(entry.name), type, depth + 1);
      }
    });
  }

  Call& call_;
  ProtectionState& protection_;
  Protector now_;
  NextDisk disk_;
  Protector next_;
  int nesting_;
  std::string root_;
  std::size_t visited_ = 0;
  std::string last_folder_;
  bool last_leaves_ = false;
  std::vector<std::function<void()>> steps_;  ///< Taken only if the whole tree passes.
};

}  // namespace

void check_moved_tree(Call& call, const Entry& from, const FileStatus& moved, const Entry& to) {
  TreeCheck(call, {from.path, to.path}).run(from.path, to.path, moved.st_mode & S_IFMT);
  if (S_ISDIR(moved.st_mode)) call.state().protection.repositories.note_move(from.path, to.path);
}

void check_link_target(Call& call, const Entry& link, const std::string& target) {
  TreeCheck(call, {}).check_link(link.path, target);
}

void check_git_marker(Call& call, const Entry& entry, bool appears) {
  if (!marks_git_directory(entry.name)) return;
  // The whole folder must hold still.
  call.tree_lock->widen();
  ProtectionState& protection = call.state().protection;
  const std::string folder = parent_path(entry.path);
  const NextDisk::Effect effect =
      appears ? NextDisk::Effect{.come = entry.path} : NextDisk::Effect{.gone = entry.path};
  if (protection.protector().protection().workspace.empty() ||
      is_git_directory(host_disk(), folder) == appears ||
      is_git_directory(NextDisk(effect, protection.provenance), folder) != appears ||
      protection.protector().is_free(folder))
    return;
  if (appears) return TreeCheck(call, effect).run(folder, folder, S_IFDIR);
  // It could be given another configuration, and then be mended by the user.
  const auto config = protection.protector().find(folder + "/config");
  if (config && host_disk().exists(config->root) && !protection.protector().is_disposable(*config))
    throw Refusal(protection_violation(entry.path, Access::remove, *config));
}

bool unshare_dependency(Call& call, const std::string& path, const FileStatus& status) {
  if (!S_ISREG(status.st_mode) || status.st_nlink < 2 ||
      !call.state().protection.protector().is_dependency(path))
    return false;
  const Entry entry = entry_at(path);
  const Fd copy(check(::openat(entry.directory.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600), "open"));
  copy_content(open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).get(), copy.get());
  const std::array times{status.st_atim, status.st_mtim};
  ::fchmod(copy.get(), status.st_mode & 0777U);
  ::futimens(copy.get(), times.data());
  const std::string draft = ".sbx-draft-" + std::to_string(::getpid());
  const int folder = entry.directory.get();
  check(::linkat(AT_FDCWD, own_fd_path(copy.get()).c_str(), folder, draft.c_str(), AT_SYMLINK_FOLLOW),
        "link");
  check(call.state().undo.replace(
            entry, [&] { return ::renameat(folder, draft.c_str(), folder, entry.name.c_str()); }),
        "rename");
  return true;
}

}  // namespace sbx::gated
