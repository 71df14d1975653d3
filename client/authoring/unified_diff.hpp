#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx {

struct Insertion {
  std::size_t offset;
  std::string text;
};

/// The hunks of a unified diff that makes these insertions, which are in order of their offsets.
std::string diff_hunks(std::string_view text, const std::vector<Insertion>& insertions);
/// Those that turn one text into the other. They are right, though not always the shortest.
std::string diff_between(std::string_view before, std::string_view after);

/// Each with its line break, which the last may lack.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace sbx
