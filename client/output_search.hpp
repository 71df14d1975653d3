#pragma once

#include <regex.h>
#include <optional>
#include <string>
#include "platform/terminal/escape_filter.hpp"

namespace sbx {

/// Looks for a pattern in the lines of a stream, without their terminal escapes. A line counts before it has
/// ended, as a prompt must.
class OutputSearch {
 public:
  /// The pattern is a POSIX extended regular expression. Throws `std::invalid_argument` if it is none.
  explicit OutputSearch(const std::string& pattern);
  OutputSearch(const OutputSearch&) = delete;
  OutputSearch& operator=(const OutputSearch&) = delete;
  ~OutputSearch() { ::regfree(&pattern_); }

  /// Returns the first line that matches.
  std::optional<std::string> add(std::string_view bytes);

 private:
  regex_t pattern_{};
  EscapeFilter filter_;
  std::string text_;
};

}  // namespace sbx
