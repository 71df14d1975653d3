#include "platform/linux/call/repository_watch.hpp"

#include <fcntl.h>
#include <strings.h>
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "platform/linux/call/call.hpp"
#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
#include "platform/protection/ref_record.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names,
                             [&](std::string_view one) { return boost::algorithm::iequals(one, name); });
}

}  // namespace

void RepositoryWatch::open_record(Call& call, const std::string& now, const std::string& then,
                                  bool is_suspect) {
  // A warden that holds the zone may be waiting for this record.
  call.tree_lock->widen();
  const auto record = std::make_shared<RefRecord>(gate_.protection.protector().protection().state, now);
  record->open(is_suspect);
  call.keep_until_answered(record);
  open_records_.insert(then);
  last_change_ = std::chrono::steady_clock::now();
  has_records_ = had_records_ = true;
  gate_.protection.wake();
}

void RepositoryWatch::note_change(Call& call, const std::string& path) {
  std::string_view rest = path;
  for (auto name = take_component(rest); !name.empty(); name = take_component(rest)) {
    const bool holds_refs = is_one_of(name, {"refs", "reftable", "packed-refs"});
    if (!holds_refs && !is_one_of(name, {"rebase-merge", "sequencer"})) continue;
    const std::string directory = parent_path(std::string_view(path).substr(0, path.size() - rest.size()));
    const Protector& protector = gate_.protection.protector();
    if (protector.protection().workspace.empty() || !is_git_directory(host_disk(), directory) ||
        protector.is_free(directory))
      continue;
    if (holds_refs) return open_record(call, directory, directory, false);
    const auto [earlier, is_first] = sequences_.try_emplace(directory);
    for (const char* file : git_sequence_files) {
      if (is_first) earlier->second[file] = version_at(AT_FDCWD, child_path(directory, file)).content;
    }
    has_sequences_ = true;
    return gate_.protection.wake();
  }
}

void RepositoryWatch::note_arrival(Call& call, const std::string& now, const std::string& then) {
  open_record(call, now, then, true);
  sequences_[then].clear();
  has_sequences_ = true;
}

void RepositoryWatch::note_move(const std::string& from, const std::string& to) {
  for (const auto& [directory, earlier] : std::map(sequences_)) {
    if (is_within(directory, from)) sequences_.emplace(to + directory.substr(from.size()), earlier);
  }
}

void RepositoryWatch::defuse(const std::string& path, const std::string& name, const std::string& earlier) {
  const Version left = version_at(AT_FDCWD, path);
  if (left.type == Version::Type::absent) return;
  const Entry entry = entry_at(path);
  const bool is_plain = left.type == Version::Type::file || left.type == Version::Type::program;
  const Version safe =
      is_plain ? Version{left.type, without_new_commands(name, left.content, earlier)} : Version();
  const FileStatus status = entry.status().value();
  if (safe == left && status.st_nlink == 1 && !may_be_written(path)) return;
  gate_.protection.staging.install(entry, safe, status.st_mode);
  if (safe != left && is_plain) gate_.protection.staging.offer(path, left, status.st_mode);
}

void RepositoryWatch::defuse_sequences() {
  if (!has_sequences_) return;
  const TreeLock lock(gate_, [this] {
    TreeLock::Paths paths;
    for (const auto& [directory, earlier] : sequences_) paths.push_back(directory);
    return paths;
  });
  for (auto& [directory, earlier] : std::exchange(sequences_, {})) {
    for (const char* file : git_sequence_files) {
      try {
        with_access_to(child_path(directory, file),
                       [&] { defuse(child_path(directory, file), file, earlier[file]); });
      } catch (const SystemError&) {
        // With a full disk, the list cannot be written. It must not stay as it is.
        ::unlink(child_path(directory, file).c_str());
      }
    }
  }
  // Only now, so that the run's end waits for the lock.
  has_sequences_ = false;
}

void RepositoryWatch::close_records(bool only_if_quiet) {
  if (!(only_if_quiet ? has_records_ : had_records_)) return;
  std::set<std::string> directories;
  {
    const TreeLock lock(gate_);
    if (only_if_quiet && std::chrono::steady_clock::now() - last_change_ < std::chrono::milliseconds(500))
      return;
    directories = open_records_;
    // One that cannot be closed now is tried again after the next change, and at the end.
    has_records_ = false;
  }
  for (const std::string& directory : directories) {
    try {
      RefRecord(gate_.judgement()->confinement.protection.state, directory)
          .try_close([](const std::string& file) { return !may_be_written(file); });
    } catch (const SystemError&) {
      // It has been removed, or stays open.
      continue;
    }
  }
}

}  // namespace sbx
