#pragma once

#include <ctime>
#include <optional>

#include "platform/linux/call/call.hpp"

// Calls that change a file without opening it for writing. Landlock covers hardly any of them.
namespace sbx::gated {

/// The file that such a call means.
struct Subject {
  Name name;
  int flags = 0;               ///< AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
  bool by_descriptor = false;  ///< `name.directory` itself, which must then be open and no O_PATH.

  static Subject descriptor(int fd) { return {{fd, ""}, 0, true}; }
};

/// Nothing stands for now.
using Times = std::optional<std::array<timespec, 2>>;

Reply change_mode(Call& call, Subject subject, mode_t mode);
/// The user and the group are the arguments from `first` on.
Reply change_owner(Call& call, Subject subject, unsigned first);
Reply change_times(Call& call, Subject subject, const Times& times);
Reply truncate(Call& call);
/// For a call with which a descriptor that is open for appending, or with -1 any, can change what is in its
/// file.
Reply reach_old_bytes(Call& call, int descriptor);
Reply set_extended_attribute(Call& call, Subject subject);
Reply remove_extended_attribute(Call& call, Subject subject);
/// An ioctl that sets a file's flags from a structure of `size` bytes.
Reply set_file_flags(Call& call, std::size_t size);

// The three ways in which calls spell times, at the address in an argument.
Times read_timespecs(const Call& call, unsigned index);
Times read_timevals(const Call& call, unsigned index);
Times read_seconds(const Call& call, unsigned index);
/// A descriptor and a path in the first two arguments, where no path means the descriptor itself.
Subject subject_or_descriptor(const Call& call, int flags);

}  // namespace sbx::gated
