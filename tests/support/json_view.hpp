#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/rpc/json.hpp"

namespace sbx::test {

/// A read-only JSON value that spares the tests Boost.JSON's headers. What is missing or has another
/// type throws, with the text of the value.
class Json {
 public:
  Json();
  explicit Json(std::string_view text);

  [[nodiscard]] bool has(std::string_view key) const;
  Json operator[](std::string_view key) const;
  Json operator[](std::size_t index) const;
  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] std::size_t size() const { return items().size(); }

  /// A string, or the bytes of {"base64": ...}.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::string dump() const;

 private:
  Json(const Json& whole, const json::value& part) : value_(whole.value_, &part) {}
  void expect(bool holds, std::string_view what) const;

  std::shared_ptr<const json::value> value_;
};

/// These bytes as the wire spells them.
std::string to_wire(std::string_view bytes);

}  // namespace sbx::test
