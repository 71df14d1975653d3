#include "platform/linux/bubblewrap/mount_table.hpp"

#include "policy/text.hpp"

namespace sbx {
namespace {

/// The kernel writes a blank, a tab, a newline and a backslash as a backslash and three octal digits.
std::string unescaped(std::string_view field) {
  std::string path;
  while (!field.empty()) {
    const auto code =
        field.front() == '\\' ? parse_number<unsigned char>(field.substr(1, 3), 8) : std::nullopt;
    path += code ? static_cast<char>(*code) : field.front();
    field.remove_prefix(code ? std::min<std::size_t>(4, field.size()) : 1);
  }
  return path;
}

}  // namespace

std::vector<MountEntry> read_mount_table(std::string_view text) {
  std::vector<MountEntry> entries;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() > 4) entries.push_back({unescaped(fields[4]), fields[3] != "/"});
  }
  return entries;
}

}  // namespace sbx
