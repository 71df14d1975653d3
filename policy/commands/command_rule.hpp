#pragma once

#include "policy/commands/command_filter.hpp"
#include "policy/shell/word.hpp"

// How a command rule is compared with the words of one program.
namespace sbx {

/// As an allow rule: word for word from the first.
bool covers(const CommandRule& rule, Words words);
/// As a deny or ask rule: the program by its base name, and the other words in order.
bool catches(const CommandRule& rule, Words words);
/// Likewise, from any of the words on.
bool catches_anywhere(const CommandRule& rule, Words words);
/// Whether it would catch them for some outcome of the unknown arguments.
bool could_catch(const CommandRule& rule, Words words);

}  // namespace sbx
