#pragma once

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/pinned.hpp"
#include "policy/files/file_rule.hpp"

// Where the gate puts the policy's questions. Each check returns if the act is allowed. Otherwise it throws
// the kernel's own error if the act would have failed anyway, and a Refusal if not. All but a check of
// reading need the tree lock.
namespace sbx {

void check_file(Call& call, const Pinned& file, Access access);
/// Checks a change of an existing file's content. The file may be replaced by a copy that no other project
/// shares.
void prepare_write(Call& call, Pinned& file);
/// For a change of mode, owner, times or attributes, which the file's owner may make whatever its mode.
/// A protected file may be given a harmless `mode`, and the changes that `is_slight`.
void check_attribute_change(Call& call, const Pinned& file, std::optional<mode_t> mode = std::nullopt,
                            bool is_slight = false);
/// `type` is the S_IFMT part of the new file's mode.
void check_creation(Call& call, const Entry& entry, mode_t type);
void check_removal(Call& call, const Entry& entry);
/// Why a file of this type may not appear here, although the path is writable.
std::optional<Violation> misplacement(const FileRules::Place& place, const std::string& path, mode_t type);
/// A new name must not bring one of the host's sockets under a rule that allows another.
void check_socket_move(Call& call, const std::string& from, mode_t type, const std::string& to);
/// Judges both ends, and everything below them. Needs the exclusive tree lock.
void check_move(Call& call, const Entry& from, const FileStatus& moved, const Entry& to);

}  // namespace sbx
