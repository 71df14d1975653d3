#pragma once

#include "policy/shell/script.hpp"

// Variables can make a shell run what no simple command names: some choose programs, and arithmetic evaluates
// the text of any, where `a[$(code)]` runs code.
namespace sbx {

/// The kind of the value that begins at `start` in the word's text.
Assignment::Kind kind_of_value(const Word& word, std::size_t start);
void note_assignment(std::string_view name, Assignment::Kind kind, const Word& word, Script& script);
/// For a word that a builtin takes as the name of a variable to set.
void note_target(const Word& word, Assignment::Kind kind, Script& script);
/// For a word that a builtin takes as the name of a variable. Says whether it is plainly one.
bool note_name(const Word& word, Script& script);
void note_arithmetic(const Word& word, Script& script);
/// Adds the doubts about variables, once everything has been read.
void check_variables(Script& script);

}  // namespace sbx
