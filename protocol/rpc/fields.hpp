#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/names.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

/// Typed access to a JSON object, which must outlive it. A missing or mistyped field throws
/// `invalid-params` with the field's name. A null counts as missing.
class Fields {
 public:
  explicit Fields(const json::object& object) : object_(&object) {}

  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] std::string bytes(std::string_view key) const;
  /// Bytes without a NUL, as paths, arguments and names are.
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> optional_text(std::string_view key) const;
  [[nodiscard]] std::string absolute_path(std::string_view key) const;
  /// Empty if the field is missing.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t least = 0,
                                     std::int64_t most = INT64_MAX) const;
  [[nodiscard]] int small_integer(std::string_view key) const {
    return static_cast<int>(integer(key, 0, INT32_MAX));
  }
  /// A positive number of seconds, up to a year.
  [[nodiscard]] std::optional<double> seconds(std::string_view key) const;
  /// False if the field is missing.
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] Fields object(std::string_view key) const;
  /// Empty if the field is missing.
  [[nodiscard]] std::vector<Fields> objects(std::string_view key) const;

  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view key) const {
    if (const auto value = named<Enum>(text(key))) return *value;
    not_one_of(key, {Names<Enum>::list.begin(), Names<Enum>::list.end()});
  }

  /// Throws if the object has another key, so that nothing a client asks for is dropped in silence.
  void only(const std::vector<std::string>& keys) const;
  [[nodiscard]] const json::object& raw() const { return *object_; }
  [[noreturn]] static void fail(std::string_view key, const std::string& problem);

 private:
  [[nodiscard]] const json::value* find(std::string_view key) const;
  [[nodiscard]] const json::value& require(std::string_view key) const;
  [[noreturn]] static void not_one_of(std::string_view key, const std::vector<std::string>& choices);

  const json::object* object_;
};

}  // namespace sbx
