#pragma once

#include <string>

namespace sbx::seatbelt {

/// The bash 3.2 of macOS looks for the end of `$(...)` without knowing here-documents, so an apostrophe or a
/// bracket in one is a syntax error. Agents write commit messages as `"$(cat <<'EOF' ... )"`. This returns
/// the command with each such word as the quoted text that it stands for.
std::string without_quoted_documents(const std::string& command);

}  // namespace sbx::seatbelt
