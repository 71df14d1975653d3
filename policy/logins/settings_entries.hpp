#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// A key and its value, as they stand in a settings file. Both point into the file's text.
struct SettingsEntry {
  std::string_view key;
  std::string_view value;  ///< Without its quotes, and with its escapes.
  std::size_t section = 0;
  char quote = 0;  ///< `<` for the text of an XML element.
};

/// What holds entries: a table, an object, an element, an indented block or a netrc's machine.
struct SettingsSection {
  std::string_view name;
  std::size_t parent = 0;
};

struct Settings {
  std::vector<SettingsEntry> entries;
  std::vector<SettingsSection> sections{1};  ///< The first is the file itself.
};

/// JSON and XML are told by their first character, whichever this says.
enum class SettingsSyntax : std::uint8_t {
  script,  ///< Lines, in which a blank ends a value.
  lines,   ///< INI, TOML, YAML, properties and `.env`.
  netrc,
};

/// Reads as much of each syntax as it takes to tell where values are, also those in comments. Nothing if the
/// text is binary, or its brackets or tags do not match.
std::optional<Settings> read_settings(std::string_view text, SettingsSyntax syntax);

/// The value as its tool reads it.
std::string unescaped(const SettingsEntry& entry);

}  // namespace sbx
