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

}  // namespace sbx
