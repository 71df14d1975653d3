#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/pinned.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

enum class Follow : std::uint8_t { no, yes };

/// Resolves one name as the caller's own system call would: /proc/self is the caller's, also behind a link.
/// The kernel's errors are thrown. A handler looks each name up once: a second time it may lead elsewhere.
class Lookup {
 public:
  /// `restrictions` are those of `openat2`.
  Lookup(Call& call, Name name, std::uint64_t restrictions = 0);

  /// Nothing if it does not exist. `entry` then tells where it would be, beyond any dangling link.
  std::optional<Pinned> find(Follow follow);
  /// As `find`, for O_CREAT: a last link whose target ends in a slash is EISDIR, whatever it names.
  std::optional<Pinned> find_for_creation(Follow follow);
  Pinned file(Follow follow);
  Entry entry();
  /// Where a relative name starts, if asked before it is resolved. The caller may have moved on since.
  [[nodiscard]] Fd start() const { return base_ ? duplicate(base_.get()) : Fd(); }
  /// Whether the name would mean something else to the warden than to the caller.
  [[nodiscard]] bool is_personal() const { return personal_; }
  /// Whether it has passed only folders that are part of the real path: no link and no `..`.
  [[nodiscard]] bool is_direct() const { return links_ == 0 && text_.find("..") == std::string::npos; }

 private:
  Fd open_from_base(const std::string& text, int flags) const;
  Fd walk(int flags);
  void expand_first_link();
  bool follow_proc_link(const Fd& directory, const std::string& name, std::string& target);
  [[nodiscard]] std::string path_of(const Fd& file, const FileStatus& status) const;

  Call& call_;
  Fd base_;
  std::string text_;
  std::uint64_t restrictions_;
  int links_ = 0;
  bool personal_ = false;
  bool creating_ = false;
};

/// Whether reading that name would get past an exact ruleset, or fail with an error of the kernel's own. It
/// pins nothing and is quick; false only means that a `Lookup` must tell.
bool surely_within_ruleset(Call& call, const Name& name);

/// The file behind one of the caller's descriptors, or its working directory for AT_FDCWD.
Pinned pin_descriptor(Call& call, int fd);
/// A name with the flags of an `*at` call: AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. Others are EINVAL.
Pinned pin_at(Call& call, Name name, int flags);
/// For a real path of the warden's own choosing. No link is followed.
Entry entry_at(const std::string& path);
/// A command may close a directory of the user's to hide what is in it. It is opened for the time of the
/// work.
void with_access_to(const Fd& directory, const std::function<void()>& work);
/// The same for each directory on the way to a real path.
void with_access_to(const std::string& path, const std::function<void()>& work);
/// For a descriptor of the warden's own.
Pinned pin_own(Fd fd);

}  // namespace sbx
