#pragma once

#include <string>

namespace sbx {

/// Why the gate refuses what no rule of the policy is about. A warden sends these, and the daemon has the
/// words.
enum class Reason : std::uint8_t {
  none,
  closed_memory,
  no_descriptor_copies,
  device,
  second_proc,
  foreign_process_file,
  link_for_root,
  socket_move,
  new_program,
  public_address,
  public_device,
  foreign_port,
  datagram_lookup,
  datagram,
  foreign_object,
  foreign_process,
  foreign_tracee,
  seccomp_stops,
  privilege,
  no_namespace,
  old_landlock,
  socket_family,
  source_route,
  own_sandbox,
  fast_open,
  shared_with_host,
  file_system_change,
  unseen_call,
  link_on_the_way,
  too_many_links,
  too_many_entries,
  unlistable,
  rebase_command,
  cut_short,
  unparsable,
  risky_line,
  other_repository,
  scratch_repository,
  other_directory,
  closed_work_tree,
  not_plain,
  link,
  unknown_remote,
  unreadable_config,
  on_the_way,
  risky_key,
  risky_word,
  already_named,
  odd_address,
  writable_remote,
  hooks,
  secret,
  count,
};

struct Cause {
  Reason reason = Reason::none;
  std::string subject{};  ///< The key, word or path that the reason is about, if any.

  bool operator==(const Cause&) const = default;
};

}  // namespace sbx
