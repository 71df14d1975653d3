#pragma once

#include "policy/shell/here_document.hpp"
#include "policy/shell/word_reader.hpp"

namespace sbx {

/// Reads assignments, words and redirections into a new command of the script, and adds the here-documents
/// that it opens.
SimpleCommand& read_simple_command(Cursor& cursor, WordReader& words, Script& script,
                                   std::vector<HereDocument>& documents);

}  // namespace sbx
