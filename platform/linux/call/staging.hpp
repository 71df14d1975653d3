#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/supervision/supervision.hpp"
#include "policy/protection/harm.hpp"

namespace sbx {

class Call;
class GateState;
class TreeLock;
struct Entry;
struct Pinned;

/// Thrown when a call needs a path whose staged change has yet to be decided. The call is judged again
/// afterwards.
struct Undecided : std::exception {};

/// Changes to protected files, which go to a folder of sbx's first.
///
///     open -> closed -> installed, if the file's own rule finds it harmless
///                    -> waiting -> asked, with the rest of its operation -> installed, or held for review
class Staging {
 public:
  /// The daemon's side.
  struct Judge {
    /// Blocks, and returns the paths that may be installed.
    std::function<std::vector<std::string>(report::Staged)> decide;
    std::function<void(const report::Held&)> tell;
    /// Blocks, and needs the tree lock to be free.
    std::function<order::Release(report::Redaction)> redact;
  };

  Staging(GateState& gate, std::string folder, Judge judge)
      : gate_(gate), folder_(std::move(folder)), judge_(std::move(judge)) {}

  [[nodiscard]] bool is_busy() const { return is_busy_; }

  // These need the tree lock.

  /// Stages a file, which starts with the present content if `keeps_content`, and opens it.
  Fd open(Call& call, const std::string& path, const ProtectedPath& found, int flags, mode_t mode,
          bool keeps_content);
  /// The same for a redacted file, which starts with `content`. It gets its real values back before it is
  /// judged.
  Fd open_redacted(Call& call, const std::string& path, const std::optional<ProtectedPath>& found, int flags,
                   mode_t mode, std::string_view content);
  /// Stages a link, a removal, or the copy of a file.
  void put(Call& call, const std::string& path, const ProtectedPath& found, const Version& version,
           mode_t mode, bool is_for_parent = false);
  /// Stages a version for the user alone to decide on.
  void offer(const std::string& path, const Version& version, mode_t mode);
  /// The folder is removed once the removals inside it are decided. False if it waits for none.
  bool remove_folder_later(const std::string& path);

  [[nodiscard]] bool is_removed(const std::string& path) const;
  /// Whether this is a staged file whose writer may still set its mode.
  [[nodiscard]] bool is_open(const Pinned& file) const;
  /// Whether this run has put the file there.
  [[nodiscard]] bool has_installed(const std::string& path) const { return installed_.contains(path); }
  /// Throws Undecided if a change at or below the path is staged.
  void require_decided(const std::string& path) const;
  /// The same, if it is not yet known whether something will stand at the path.
  void require_name_decided(const std::string& path) const;
  /// Puts sbx's own copy in place, to which no command has a descriptor or a link.
  void install(const Entry& entry, const Version& version, mode_t mode);

  // These take the lock.

  /// Judges the files that have been closed, and returns whether the others' operation has ended. The call,
  /// if there is one, is the run's next.
  bool is_due(const Call* call);
  [[nodiscard]] bool has_finished_files();
  /// Has all that waits decided. It blocks while the user is asked.
  void conclude();
  void give_up();
  [[nodiscard]] order::Release redact(const report::Redaction& wanted) const { return judge_.redact(wanted); }

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint8_t { open, waiting, asked };

  struct Change {
    ProtectedPath found;
    std::string content;  ///< Its path in our folder.
    std::string program;
    pid_t writer = 0;
    Fd writer_handle{};
    State state = State::open;
    bool is_removal = false;
    bool is_cut_short = false;
    bool is_hook = false;
    bool has_placeholders = false;
    Cause harm{};
  };
  using Changes = std::map<std::string, Change>;

  Change& add(const std::string& path, const ProtectedPath& found, const Call* call, bool is_for_parent);
  [[nodiscard]] TreeLock lock_changes() const;
  void judge_closed();
  void restore_secrets();
  /// Returns whether the change was harmless, and is done.
  bool judge(const std::string& path, Change& change);
  bool try_install(const std::string& path, const Change& change);
  [[nodiscard]] report::StagedFile describe(const std::string& path, const Change& change) const;
  void settle(const std::vector<std::string>& accepted);
  void tidy();

  GateState& gate_;
  std::string folder_;
  Judge judge_;
  Changes changes_;
  std::vector<std::string> folders_to_remove_;
  std::set<std::string> installed_;
  std::int64_t last_number_ = 0;
  Clock::time_point first_staged_;
  Clock::time_point last_call_;
  std::atomic<bool> is_busy_ = false;
  std::mutex concluding_;
};

}  // namespace sbx
