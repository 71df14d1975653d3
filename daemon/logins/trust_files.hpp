#pragma once

#include "daemon/sessions/session.hpp"

namespace sbx {

/// The files and folders of the authorities that the user trusts. None is one that commands can write.
std::vector<std::string> users_trust(const Session& session);

/// Has a command's tools trust the daemon's authority, beside those that they trusted before. It sets
/// only the variables that start with `prefix`.
void add_our_trust(Environment& environment, const Session& session, std::string_view prefix, bool for_java);

/// Writes a file of sbx's in the session's temporary directory, and returns its path. Commands can change it.
std::string put_in_temporary(const Session& session, const std::string& name, std::string_view text);

}  // namespace sbx
