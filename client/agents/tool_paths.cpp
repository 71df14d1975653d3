#include "client/agents/tool_paths.hpp"

#include <algorithm>
#include <array>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

/// What JavaScript's or Rust's `trim` takes.
bool is_space(char32_t code) {
  constexpr std::array<char32_t, 10> others{0x20,   0x85,   0xa0,   0x1680, 0x2028,
                                            0x2029, 0x202f, 0x205f, 0x3000, 0xfeff};
  return (code >= 9 && code <= 13) || (code >= 0x2000 && code <= 0x200a) || contains(others, code);
}

std::string without_spaces(std::string_view text) {
  std::size_t begin = text.size();
  std::size_t end = text.size();
  for (std::size_t at = 0; at < text.size();) {
    const Character character = first_character(text.substr(at));
    if (!is_space(character.code)) {
      begin = std::min(begin, at);
      end = at + character.size;
    }
    at += character.size;
  }
  return std::string(text.substr(begin, end - begin));
}

}  // namespace

std::vector<std::string> spellings_of_path(std::string_view path) {
  std::vector<std::string> spellings{std::string(path), without_spaces(path)};
  if (spellings.back().starts_with('@')) spellings.push_back(spellings.back().substr(1));
  return spellings;
}

std::vector<std::string> paths_in_patch(std::string_view patch) {
  std::vector<std::string> paths;
  for (const std::string& whole : split(patch, '\n')) {
    const std::string line = without_spaces(whole);
    for (const std::string_view header :
         {"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}) {
      if (!line.starts_with(header)) continue;
      // Codex takes all after the one blank, and OpenCode trims that.
      paths.push_back(line.substr(header.size() + (line[header.size()] == ' ' ? 1 : 0)));
    }
  }
  return paths;
}

}  // namespace sbx::ctl
