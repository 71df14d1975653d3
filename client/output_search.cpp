#include "client/output_search.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace sbx {

OutputSearch::OutputSearch(const std::string& pattern) {
  const int error = ::regcomp(&pattern_, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error == 0) return;
  std::array<char, 128> why{};
  ::regerror(error, &pattern_, why.data(), why.size());
  throw std::invalid_argument(why.data());
}

std::optional<std::string> OutputSearch::add(std::string_view bytes) {
  constexpr std::size_t longest_line = 16'384;
  filter_.add(bytes, text_);
  std::size_t start = 0;
  while (start < text_.size()) {
    const std::size_t end = std::min(text_.find_first_of("\r\n", start), text_.size());
    std::string line = text_.substr(start, end - start);
    // The start of a line that goes on is no whole line.
    if (::regexec(&pattern_, line.c_str(), 0, nullptr, end == text_.size() ? REG_NOTEOL : 0) == 0)
      return line;
    if (end == text_.size()) break;
    start = end + 1;
  }
  text_.erase(0, std::max(start, text_.size() - std::min(text_.size(), longest_line)));
  return std::nullopt;
}

}  // namespace sbx
