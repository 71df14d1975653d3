#include "policy/logins/token_request.hpp"

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <vector>

#include "policy/lists.hpp"
#include "policy/secrets/secret_marks.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

namespace {

constexpr std::array passed_on{"client_id", "client_secret"};

/// Null if it is no JSON.
json::value parse_leniently(std::string_view text) {
  boost::system::error_code failure;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  json::value value = json::parse(text, failure);
  return is_finite(value) ? value : json::value();
}

json::object* section_of(json::value& file, const TokenEndpoint& endpoint) {
  boost::system::error_code failure;
  json::value* section = file.find_pointer(endpoint.section, failure);
  return section == nullptr ? nullptr : section->if_object();
}

std::optional<std::string> form_with(std::string_view body, const std::string& placeholder,
                                     const std::string& token) {
  const std::vector<std::string> pairs = split(body, '&');
  if (!contains(pairs, "grant_type=refresh_token") || !contains(pairs, "refresh_token=" + placeholder))
    return std::nullopt;
  std::string form = "grant_type=refresh_token&refresh_token=";
  for (const char letter : token) {
    const bool is_plain = ascii::is_name(letter) || letter == '.';
    form += is_plain ? std::string(1, letter) : "%" + hexadecimal(static_cast<unsigned char>(letter), 2);
  }
  for (const std::string& pair : pairs) {
    // Some servers end a pair at a semicolon too.
    if (contains(passed_on, pair.substr(0, pair.find('='))) && !contains(pair, ';')) form += "&" + pair;
  }
  return form;
}

}  // namespace

std::optional<std::string> refresh_with(std::string_view body, const std::string& placeholder,
                                        const std::string& token) {
  json::value parsed = parse_leniently(body);
  json::object* given = parsed.if_object();
  if (given == nullptr) return form_with(body, placeholder, token);
  if ((*given)["grant_type"] != "refresh_token" || (*given)["refresh_token"] != json::string(placeholder))
    return std::nullopt;
  json::object request{{"grant_type", "refresh_token"}, {"refresh_token", token}};
  for (const char* key : passed_on) {
    if ((*given)[key].is_string()) request[key] = given->at(key);
  }
  return json::serialize(request);
}

std::string stored_refresh_token(std::string_view file, const TokenEndpoint& endpoint) {
  json::value login = parse_leniently(file);
  json::object* section = section_of(login, endpoint);
  const json::string* token =
      section == nullptr ? nullptr : (*section)[endpoint.keys.at("refresh_token")].if_string();
  return token == nullptr ? "" : std::string(*token);
}

std::optional<std::string> with_new_tokens(std::string_view file, const TokenEndpoint& endpoint,
                                           const json::object& reply, WallTime now) {
  constexpr std::int64_t longest_life = std::int64_t{1} << 32U;
  json::value login = parse_leniently(file);
  json::object* section = section_of(login, endpoint);
  if (section == nullptr || !reply.contains("access_token")) return std::nullopt;
  for (const auto& [theirs, ours] : endpoint.keys) {
    const json::value* value = reply.if_contains(theirs);
    if (value == nullptr) continue;
    if (value->is_string() && theirs != "expires_in") (*section)[ours] = *value;
    if (const std::int64_t* seconds = value->if_int64();
        seconds != nullptr && theirs == "expires_in" && *seconds >= 0 && *seconds < longest_life)
      (*section)[ours] = now + (*seconds * 1000);
  }
  return json::serialize(login);
}

}  // namespace sbx
