#include "protocol/rpc/bytes.hpp"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>

#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr unsigned not_a_digit = 64;

constexpr auto digits = [] {
  std::array<unsigned char, 256> table{};
  table.fill(not_a_digit);
  for (unsigned char i = 0; i < not_a_digit; ++i) table.at(static_cast<unsigned char>(alphabet[i])) = i;
  return table;
}();

/// JSON spends six bytes on a control character, so base64 is far smaller for a stream of them.
bool mostly_control(std::string_view bytes) {
  constexpr std::size_t worth_counting = 1024;
  if (bytes.size() < worth_counting) return false;
  const auto controls =
      std::ranges::count_if(bytes, [](unsigned char byte) { return byte < 0x20 && byte != '\n'; });
  return static_cast<std::size_t>(controls) > bytes.size() / 4;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  const auto byte = [&](std::size_t at) {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U;
  };
  char* out = text.data();
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const unsigned group = (byte(at) << 16U) | (byte(at + 1) << 8U) | byte(at + 2);
    for (const unsigned shift : {18U, 12U, 6U, 0U}) *out++ = alphabet[(group >> shift) & 63U];
  }
  const std::size_t padding = (3 - (bytes.size() % 3)) % 3;
  return text.replace(text.size() - padding, padding, padding, '=');
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  const auto digit = [&](std::size_t at) {
    return at < text.size() ? digits[static_cast<unsigned char>(text[at])] : 0U;
  };
  char* out = bytes.data();
  for (std::size_t at = 0; at < text.size(); at += 4) {
    const std::array<unsigned, 4> four{digit(at), digit(at + 1), digit(at + 2), digit(at + 3)};
    if (((four[0] | four[1] | four[2] | four[3]) & not_a_digit) != 0) return std::nullopt;
    const unsigned group = (four[0] << 18U) | (four[1] << 12U) | (four[2] << 6U) | four[3];
    for (const unsigned shift : {16U, 8U, 0U}) *out++ = static_cast<char>(group >> shift);
  }
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

json::value encode_bytes(std::string_view bytes) {
  if (!mostly_control(bytes) && is_utf8(bytes)) return json::string(bytes);
  json::object wrapped;
  wrapped["base64"] = to_base64(bytes);
  return wrapped;
}

json::value encode_bytes(const std::vector<std::string>& list) {
  json::array encoded;
  for (const std::string& item : list) encoded.push_back(encode_bytes(item));
  return encoded;
}

std::optional<std::string> decode_bytes(const json::value& value) {
  if (const json::string* text = value.if_string()) return std::string(*text);
  const json::object* wrapped = value.if_object();
  const json::value* text =
      wrapped != nullptr && wrapped->size() == 1 ? wrapped->if_contains("base64") : nullptr;
  return text != nullptr && text->is_string() ? from_base64(text->get_string()) : std::nullopt;
}

}  // namespace sbx
