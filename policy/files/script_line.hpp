#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sbx {

/// So much of a file Linux reads to learn how to run it.
constexpr std::size_t script_line_bytes = 256;

/// The program that a file's `#!` line names, as the kernel reads it; empty for any other file.
std::string interpreter_named_by(std::string_view start);

}  // namespace sbx
