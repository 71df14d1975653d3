#include "platform/linux/call/staging.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "platform/linux/call/call.hpp"
#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/kernel/read_mark.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
#include "platform/supervision/positional_json.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// Far above what a checkout changes, and few enough to show in one question.
constexpr std::size_t max_staged_files = 2000;

bool has_ended(pid_t process) {
  const auto facts = process_facts(process);
  return !facts || facts->zombie;
}

bool was_killed(pid_t process, const Fd& handle) {
  // The kernel's `pidfd_info`. From Linux 6.15 it tells how a process ended that has been waited for.
  struct {
    std::uint64_t mask = 1U << 3U;
    std::array<std::uint32_t, 13> others{};
    std::int32_t status = 0;
  } info;
  const auto facts = process_facts(process);
  if (facts) return WIFSIGNALED(facts->exit_status);
  return ::ioctl(handle.get(), _IOWR(0xff, 11, decltype(info)), &info) == 0 && WIFSIGNALED(info.status);
}

bool is_full(const std::string& folder) {
  struct statvfs disk{};
  return ::statvfs(folder.c_str(), &disk) != 0 || (disk.f_blocks != 0 && disk.f_bavail == 0);
}

bool is_in_hook_folder(const std::string& path) {
  return NameSet(catalogue().hook_folders).find(components_of(path)).has_value();
}

/// Unlike `std::erase_if`, it lets the test change what it keeps.
template <typename Map, typename Test>
void drop_if(Map& map, Test test) {
  for (auto entry = map.begin(); entry != map.end();)
    entry = test(*entry) ? map.erase(entry) : std::next(entry);
}

}  // namespace

Staging::Change& Staging::add(const std::string& path, const ProtectedPath& found, const Call* call,
                              bool is_for_parent) {
  const auto earlier = changes_.find(path);
  if ((earlier != changes_.end() && earlier->second.state == State::asked) ||
      contains(folders_to_remove_, path))
    throw Undecided();
  if (changes_.size() >= max_staged_files) throw SystemError(EDQUOT, "too many staged files");
  for (const std::string& folder : {parent_path(folder_), folder_}) {
    // This process has the umask of the command.
    if (::mkdir(folder.c_str(), 0700) == 0) ::chmod(folder.c_str(), 0700);
  }
  if (earlier != changes_.end()) ::unlink(earlier->second.content.c_str());
  // An earlier attempt of the run may have left some.
  while (::access(child_path(folder_, std::to_string(++last_number_) + ".path").c_str(), F_OK) == 0) continue;
  Change change{found, child_path(folder_, std::to_string(last_number_)),
                call != nullptr ? call->program() : ""};
  if (call != nullptr) {
    change.writer =
        is_for_parent ? process_facts(call->process()).value_or(ProcessFacts()).parent : call->process();
    change.writer_handle = Fd(::syscall(SYS_pidfd_open, change.writer, 0));
  }
  change.is_hook = is_for_parent || found.kind == ProtectedPath::Kind::git_hook || is_in_hook_folder(path);
  last_call_ = Clock::now();
  if (!is_busy_.exchange(true)) first_staged_ = last_call_;
  gate_.protection.wake();
  return changes_.insert_or_assign(path, std::move(change)).first->second;
}

Fd Staging::open(Call& call, const std::string& path, const ProtectedPath& found, int flags, mode_t mode,
                 bool keeps_content) {
  const auto earlier = changes_.find(path);
  const std::string source = earlier != changes_.end() ? earlier->second.content : path;
  FileStatus present{};
  const bool exists = ::lstat(source.c_str(), &present) == 0;
  const Fd old = exists && keeps_content ? open_file(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : Fd();
  if (old && present.st_size > static_cast<off_t>(max_version_bytes))
    throw SystemError(EFBIG, "too large to stage");
  const std::string content = add(path, found, &call, false).content;
  try {
    call.adopt_umask();
    const Fd file = open_file(content, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (exists) ::fchmod(file.get(), present.st_mode & 0777U);
    if (old) copy_content(old.get(), file.get());
    // A new file may have a mode that keeps its own maker from opening it.
    const mode_t wanted = status_of(file.get()).st_mode;
    ::fchmod(file.get(), 0600);
    Fd opened = open_file(content, flags & ~(O_CREAT | O_EXCL | O_TRUNC));
    ::fchmod(file.get(), wanted | S_IRUSR);
    ::fcntl(opened.get(), F_SETSIG, staged_mark);
    return opened;
  } catch (const SystemError&) {
    ::unlink(content.c_str());
    changes_.erase(path);
    throw;
  }
}

Fd Staging::open_redacted(Call& call, const std::string& path, const std::optional<ProtectedPath>& found,
                          int flags, mode_t mode, std::string_view content) {
  Fd opened = open(call, path,
                   found.value_or(ProtectedPath{ProtectedPath::Kind::project_file, path, parent_path(path),
                                                redaction_origin}),
                   flags, mode, false);
  Change& change = changes_.at(path);
  change.has_placeholders = true;
  try {
    write_all(opened.get(), content);
  } catch (const SystemError&) {
    ::unlink(changes_.extract(path).mapped().content.c_str());
    throw;
  }
  ::lseek(opened.get(), 0, SEEK_SET);
  return opened;
}

TreeLock Staging::lock_changes() const {
  return {gate_, [this] {
            TreeLock::Paths paths = folders_to_remove_;
            for (const auto& [path, change] : changes_) paths.push_back(path);
            return paths;
          }};
}

void Staging::restore_secrets() {
  std::map<std::string, std::string> edited;
  {
    const TreeLock lock = lock_changes();
    judge_closed();
    for (auto& [path, change] : changes_) {
      if (!change.has_placeholders || change.state == State::open || change.is_cut_short) continue;
      change.state = State::asked;
      edited[path] = change.content;
    }
  }
  for (const auto& [path, content] : edited) {
    Version version = version_at(AT_FDCWD, content);
    order::Release answer = redact({0, path, version.content});
    const TreeLock lock(gate_);
    Change& change = changes_.at(path);
    if (version.type == Version::Type::other) change.harm = {Reason::not_plain};
    if (answer.error != 0) change.harm = {Reason::secret, answer.text};
    if (change.harm.reason != Reason::none) continue;
    // A new file, since the command may still have the staged one open for reading.
    FileStatus status{};
    ::lstat(content.c_str(), &status);
    version.content = std::move(answer.text);
    put_version(open_file(folder_, O_PATH).get(), std::string(base_name(content)), version, status.st_mode);
    change.has_placeholders = false;
  }
}

void Staging::put(Call& call, const std::string& path, const ProtectedPath& found, const Version& version,
                  mode_t mode, bool is_for_parent) {
  Change& change = add(path, found, &call, is_for_parent);
  change.is_removal = version.type == Version::Type::absent;
  change.state = State::waiting;
  try {
    put_version(open_file(folder_, O_PATH).get(), std::string(base_name(change.content)), version,
                mode | S_IRUSR);
  } catch (const SystemError&) {
    changes_.erase(path);
    throw;
  }
}

void Staging::offer(const std::string& path, const Version& version, mode_t mode) {
  Change& change =
      add(path, {ProtectedPath::Kind::git_remote, path, parent_path(path), "the rest of a rebase"}, nullptr,
          false);
  change.state = State::waiting;
  change.harm = {Reason::rebase_command};
  put_version(open_file(folder_, O_PATH).get(), std::string(base_name(change.content)), version,
              mode | S_IRUSR);
}

bool Staging::remove_folder_later(const std::string& path) {
  const std::vector<DirectoryEntry> entries =
      is_busy_ ? list_directory(AT_FDCWD, path) : std::vector<DirectoryEntry>();
  const bool waits = !entries.empty() && std::ranges::all_of(entries, [&](const DirectoryEntry& entry) {
    const std::string child = child_path(path, entry.name);
    return is_removed(child) || contains(folders_to_remove_, child);
  });
  if (waits) folders_to_remove_.push_back(path);
  return waits;
}

bool Staging::is_removed(const std::string& path) const {
  const auto change = changes_.find(path);
  return change != changes_.end() && change->second.is_removal;
}

bool Staging::is_open(const Pinned& file) const {
  return is_busy_ && std::ranges::any_of(changes_, [&](const auto& entry) {
           return entry.second.content == file.path && entry.second.state == State::open;
         });
}

void Staging::require_decided(const std::string& path) const {
  if (!is_busy_) return;
  // A file that is still open cannot be waited for: its writer may be the caller.
  if (std::ranges::any_of(changes_, [&](const auto& entry) {
        return entry.second.state != State::open && is_within(entry.first, path);
      }))
    throw Undecided();
}

void Staging::require_name_decided(const std::string& path) const {
  if (changes_.contains(path) || contains(folders_to_remove_, path)) require_decided(path);
}

void Staging::install(const Entry& entry, const Version& version, mode_t mode) {
  gate_.undo.replace(entry, [&] {
    put_version(entry.directory.get(), entry.name, version, mode);
    return 0;
  });
  gate_.protection.forget();
}

bool Staging::try_install(const std::string& path, const Change& change) {
  try {
    // The rules may have changed while it waited.
    Protector& protector = gate_.protection.protector();
    if (!protector.rules().decide(path, Access::remove).allowed && !protector.find(path)) return false;
    const Entry entry = entry_at(path);
    // Git has noted the staged file's inode and times in its index. Nobody can write that file any more.
    const auto move_in = [&] {
      return ::renameat(AT_FDCWD, change.content.c_str(), entry.directory.get(), entry.name.c_str());
    };
    if (change.is_removal || gate_.undo.replace(entry, move_in) != 0) {
      FileStatus status{};
      ::lstat(change.content.c_str(), &status);
      install(entry, version_at(AT_FDCWD, change.content), status.st_mode);
      ::unlink(change.content.c_str());
    }
    gate_.protection.forget();
    installed_.insert(path);
    return true;
  } catch (const SystemError&) {
    return false;
  }
}

bool Staging::judge(const std::string& path, Change& change) {
  if (change.is_cut_short) change.harm = {Reason::cut_short};
  if (change.harm.reason != Reason::none || change.has_placeholders) return false;
  if (change.found.origin == redaction_origin) return try_install(path, change);
  const auto judgement = gate_.judgement();
  const auto harm = harm_in(
      {path, change.found, version_at(AT_FDCWD, path), version_at(AT_FDCWD, change.content), change.program},
      gate_.protection.protector(), judgement->confinement.network);
  if (harm) change.harm = harm->cause;
  return !harm && try_install(path, change);
}

void Staging::judge_closed() {
  drop_if(changes_, [&](Changes::value_type& entry) {
    Change& change = entry.second;
    if (change.state != State::open || may_be_written(change.content)) return false;
    change.state = State::waiting;
    change.is_cut_short = was_killed(change.writer, change.writer_handle) || is_full(folder_);
    change.writer_handle.close();
    return judge(entry.first, change);
  });
  tidy();
}

void Staging::tidy() {
  if (std::ranges::any_of(changes_, [](const auto& entry) { return entry.second.is_removal; })) return;
  for (const std::string& folder : std::exchange(folders_to_remove_, {})) {
    const Entry entry{try_enter_without_links(parent_path(folder)), std::string(base_name(folder)), false,
                      folder};
    gate_.undo.remove(entry, false,
                      [&] { return ::unlinkat(entry.directory.get(), entry.name.c_str(), AT_REMOVEDIR); });
  }
  if (changes_.empty() && is_busy_.exchange(false)) ::rmdir(folder_.c_str());
}

bool Staging::is_due(const Call* call) {
  if (!is_busy_) return false;
  const TreeLock lock = lock_changes();
  judge_closed();
  const Clock::time_point now = Clock::now();
  if (call != nullptr) last_call_ = now;
  const bool is_late =
      now - last_call_ > std::chrono::milliseconds(750) || now - first_staged_ > std::chrono::seconds(30);
  const pid_t caller = call != nullptr ? call->process() : 0;
  // Git and hook managers start helpers in the middle of their work. Any other writer's work ends with its
  // turn.
  std::map<pid_t, bool> is_over;
  for (const auto& [path, change] : changes_) {
    if (change.state != State::open && change.has_placeholders) return true;
    if (change.state == State::open || is_over.contains(change.writer)) continue;
    const bool has_helpers = change.is_hook || contains(catalogue().rewriters, change.program);
    is_over[change.writer] = change.state == State::asked || is_late || has_ended(change.writer) ||
                             (!has_helpers && caller != 0 && caller != change.writer);
  }
  return !is_over.empty() && std::ranges::all_of(is_over, [](const auto& writer) { return writer.second; });
}

bool Staging::has_finished_files() {
  if (!is_busy_) return false;
  const TreeLock lock = lock_changes();
  try {
    judge_closed();
  } catch (const std::exception&) {
    return !changes_.empty();
  }
  return std::ranges::any_of(changes_, [](const auto& entry) { return entry.second.state != State::open; });
}

report::StagedFile Staging::describe(const std::string& path, const Change& change) const {
  const bool may_be_known = !change.is_cut_short && !change.found.is_gits() &&
                            !NameSet(catalogue().always_ask).find(components_of(path));
  return {path, change.content, change.found.rule().describe(), change.harm, change.is_hook, may_be_known};
}

void Staging::conclude() {
  const std::scoped_lock turn(concluding_);
  restore_secrets();
  report::Staged asked{};
  {
    const TreeLock lock = lock_changes();
    judge_closed();
    drop_if(changes_, [&](Changes::value_type& entry) {
      auto& [path, change] = entry;
      if (change.state == State::open || judge(path, change)) return change.state != State::open;
      // It was closed just now, and has its turn next time.
      if (change.has_placeholders && change.harm.reason == Reason::none) return false;
      change.state = State::asked;
      asked.program = change.program;
      if (!change.is_cut_short && !change.has_placeholders) asked.files.push_back(describe(path, change));
      return false;
    });
  }
  settle(asked.files.empty() ? std::vector<std::string>() : judge_.decide(asked));
}

void Staging::settle(const std::vector<std::string>& accepted) {
  report::Held held;
  {
    const TreeLock lock = lock_changes();
    drop_if(changes_, [&](const Changes::value_type& entry) {
      const auto& [path, change] = entry;
      if (change.state != State::asked) return false;
      if (contains(accepted, path) && try_install(path, change)) return true;
      held.files.push_back(describe(path, change));
      held.program = change.program;
      try {
        hold(change.content, path, version_at(AT_FDCWD, path));
      } catch (const SystemError&) {
        // The refusal is reported all the same.
        ::unlink(change.content.c_str());
      }
      return true;
    });
    // Before it stops being busy, or the run's end could be reported first.
    if (!held.files.empty()) judge_.tell(held);
    first_staged_ = Clock::now();
    tidy();
  }
}

void Staging::give_up() {
  const std::scoped_lock turn(concluding_);
  {
    const TreeLock lock(gate_);
    for (auto& [path, change] : changes_) change.state = State::asked;
  }
  settle({});
}

}  // namespace sbx
