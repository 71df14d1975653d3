#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "policy/names.hpp"

namespace sbx {

constexpr std::size_t max_policy_bytes = std::size_t{4} << 20U;

/// A JSON value from a file that a person wrote. It remembers its place, so that errors can name it.
struct JsonNode {
  enum class Type : std::uint8_t { null, boolean, number, string, list, object };

  Type type = Type::null;
  std::string file;
  int line = 1;
  std::string key;   ///< Its name in the object that holds it.
  std::string path;  ///< As in `filesystem.denyRead[2]`.
  bool boolean = false;
  double number = 0;
  std::string string;
  std::vector<JsonNode> children;

  /// `file:line`
  [[nodiscard]] std::string place() const;
  /// Throws a PolicyError that names this place.
  [[noreturn]] void fail(const std::string& problem) const;
  [[nodiscard]] const JsonNode* find(std::string_view name) const;
  /// Fails if the key is missing.
  [[nodiscard]] const JsonNode& require(const std::string& name) const;
  /// Fails if the object has another key.
  void only(const std::vector<std::string>& names) const;

  // Each of these fails if the value is of another type.
  [[nodiscard]] bool as_boolean() const;
  [[nodiscard]] double as_number(double least, double most) const;
  [[nodiscard]] const std::string& as_string() const;
  [[nodiscard]] const std::vector<JsonNode>& as_list() const;
  [[nodiscard]] const std::vector<JsonNode>& as_object() const;
  [[nodiscard]] std::vector<std::string> as_strings() const;
  template <typename Enum>
  [[nodiscard]] Enum as_choice() const {
    if (const auto value = named<Enum>(as_string())) return *value;
    not_one_of({Names<Enum>::list.begin(), Names<Enum>::list.end()});
  }
  [[noreturn]] void not_one_of(const std::vector<std::string>& choices) const;
};

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, comments and trailing commas.
/// Throws a PolicyError for bad syntax, a repeated key, no content, or a file past the limits.
JsonNode parse_json_file(std::string_view bytes, const std::string& file);

}  // namespace sbx
