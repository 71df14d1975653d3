#include "protocol/rpc/bytes.hpp"

#include <algorithm>
#include <array>
#include <boost/beast/core/detail/base64.hpp>
#include <boost/json/value.hpp>

#include "policy/text.hpp"

namespace sbx {
namespace {

namespace base64 = boost::beast::detail::base64;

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
  std::string text(base64::encoded_size(bytes.size()), '=');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  std::string bytes(base64::decoded_size(text.size()), '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  bytes.resize(written);
  const std::string_view rest = text.substr(read);
  return rest.empty() || rest == "=" || rest == "==" ? std::optional(bytes) : std::nullopt;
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
