#pragma once

#include "platform/linux/gate/lookup.hpp"

// Where the gate puts the policy's questions. Each check returns if the act is allowed. Otherwise it throws
// the kernel's own error if the act would have failed anyway, and a Refusal if not.
namespace sbx {

void check_file(Call& call, const Pinned& file, Access access);
/// For a change of mode, owner, times or attributes, which the file's owner may make whatever its mode.
void check_attribute_change(Call& call, const Pinned& file);
/// `type` is the S_IFMT part of the new file's mode.
void check_creation(Call& call, const Entry& entry, mode_t type, bool by_open = false);
void check_removal(Call& call, const Entry& entry);
/// A new name must not bring one of the host's sockets under a rule that allows another.
void check_socket_move(Call& call, const std::string& from, mode_t type, const std::string& to);
/// Judges both ends, and everything below them. Needs the exclusive tree lock.
void check_move(Call& call, const Entry& from, const FileStatus& moved, const Entry& to);

}  // namespace sbx
