#include "policy/secrets/secret_shapes.hpp"

#include <array>

#include "policy/secrets/secret_value.hpp"

namespace sbx {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

struct Shape {
  std::string_view prefix;
  std::size_t least;  ///< Characters after the prefix.
  int dots = 0;       ///< The most that it holds.
};

constexpr auto shapes = std::to_array<Shape>({
    {"sk-ant-api03-", 20}, {"sk-ant-oat01-", 20}, {"sk-ant-ort01-", 20}, {"sk-proj-", 20},
    {"ghp_", 20},          {"gho_", 20},          {"ghu_", 20},          {"ghs_", 20},
    {"ghr_", 20},          {"github_pat_", 20},   {"glpat-", 20, 2},     {"glrt-", 20, 2},
    {"gldt-", 20},         {"glptt-", 20},        {"xoxb-", 10},         {"xoxp-", 10},
    {"xoxa-", 10},         {"xoxr-", 10},         {"xoxs-", 10},         {"xapp-", 16},
    {"AKIA", 16},          {"ASIA", 16},          {"sk-", 20},           {"sk_live_", 16},
    {"sk_test_", 16},      {"rk_live_", 16},      {"rk_test_", 16},      {"whsec_", 20},
    {"AIza", 30},          {"ya29.", 20, 2},      {"GOCSPX-", 20},       {"npm_", 30},
    {"pypi-", 40},         {"hf_", 30},           {"eyJ", 20, 4},
});
constexpr std::size_t shortest_token = 15;

/// Not `npm_config_fetch_retry_maxtimeout` or `sk-learn-pipeline-examples`.
bool is_made_of_words(std::string_view body) {
  const auto is_joint = [](char letter) { return letter == '_' || letter == '-'; };
  const auto is_wordy = [&](char letter) { return ascii::is_lower(letter) || is_joint(letter); };
  return std::ranges::any_of(body, is_joint) && std::ranges::all_of(body, is_wordy);
}

/// Where the token at `begin` ends; `begin` if there is none.
std::size_t end_of_token(const SecretMarks& marks, std::size_t begin) {
  const std::string_view rest = marks.from(begin);
  const auto* const shape =
      std::ranges::find_if(shapes, [&](const Shape& one) { return rest.starts_with(one.prefix); });
  if (shape == shapes.end()) return begin;
  const std::size_t body = begin + shape->prefix.size();
  std::size_t end = marks.skip(body, ascii::is_name);
  int dots = 0;
  for (; dots < shape->dots && marks.at(end) == '.' && ascii::is_name(marks.at(end + 1)); ++dots) {
    end = marks.skip(end + 1, ascii::is_name);
  }
  if (end - body < shape->least || (shape->prefix == "eyJ" && dots == 0)) return begin;
  return is_made_of_words(marks.text.substr(body, end - body)) ? begin : end;
}

bool is_base64(char letter) {
  return ascii::is_letter(letter) || ascii::is_digit(letter) || is_among(letter, "+/=");
}

/// Masks line by line, so that nothing but base64 is ever hidden. Returns where the key ends.
std::size_t mask_key_lines(SecretMarks& marks, std::size_t at) {
  constexpr std::size_t full_line = 16;
  bool after_full_line = false;
  while (at < marks.text.size() && !marks.from(at).starts_with("-----")) {
    const std::size_t end = marks.skip(at, is_base64);
    if (end == at) {
      // The signs of headers such as Proc-Type may come first. Any other sign shows that the key is over.
      if (!is_among(marks.at(at), " \t\r\n\\:,-")) break;
      at += marks.at(at) == '\\' && marks.at(at + 1) != '\\' ? 2U : 1U;
      continue;
    }
    if (end - at >= full_line || after_full_line) marks.set(at, end, Mark::masked);
    after_full_line = end - at >= full_line;
    at = end;
  }
  return at;
}

std::size_t end_of_authority(const SecretMarks& marks, std::size_t at) {
  const bool quoted = marks.quoting_at(at) != Quoting::none;
  return marks.skip(at, [&](char letter) {
    return !is_among(letter, "/?#\\'\" \t\r\n") && (quoted || !ascii::ends_word(letter));
  });
}

}  // namespace

std::size_t size_of_public_part(std::string_view token) {
  const SecretMarks marks(token);
  if (end_of_token(marks, 0) == 0) return 0;
  // Clients read a JSON Web Token's claims. Only its signature is secret.
  if (token.starts_with("eyJ") && std::ranges::count(token, '.') == 2) return token.rfind('.') + 1;
  return std::ranges::find_if(shapes, [&](const Shape& one) { return token.starts_with(one.prefix); })
      ->prefix.size();
}

void mask_url_passwords(SecretMarks& marks) {
  for (std::size_t at = marks.text.find("://"); at != nowhere; at = marks.text.find("://", at)) {
    at += 3;
    const std::string_view authority = marks.text.substr(at, end_of_authority(marks, at) - at);
    const std::size_t sign = authority.rfind('@');
    const std::size_t host = sign == nowhere ? at : at + sign;
    marks.set(host, marks.skip(host + 1, [](char letter) { return ascii::is_name(letter) || letter == '.'; }),
              Mark::kept);
    const std::size_t colon = authority.find(':');
    if (sign == nowhere || colon > sign) continue;
    marks.set(at + colon, at + colon + 1, Mark::kept);
    const std::size_t rest = mask_value(marks, {.begin = at + colon + 1});
    marks.set(rest, host, Mark::masked);
  }
}

void mask_private_keys(SecretMarks& marks) {
  constexpr std::string_view opening = "-----BEGIN ";
  for (std::size_t at = marks.text.find(opening); at != nowhere; at = marks.text.find(opening, at)) {
    const std::size_t begin = at;
    at = marks.skip(at + opening.size(),
                    [](char letter) { return ascii::is_identifier(letter) || letter == ' '; });
    if (marks.text.substr(begin, at - begin).find("PRIVATE KEY") == nowhere) continue;
    at = marks.skip(at, [](char letter) { return letter == '-'; });
    marks.set(begin, at, Mark::kept);
    at = mask_key_lines(marks, at);
  }
}

void mask_known_tokens(SecretMarks& marks) {
  for (std::size_t at = 0; at < marks.text.size(); ++at) {
    if (marks.at(at) == '\\' && is_among(marks.at(at + 1), "nrt")) at += 2;
    const std::size_t end = marks.skip(at, ascii::is_name);
    if (end - at >= shortest_token || marks.at(end) == '.')
      marks.set(at, end_of_token(marks, at), Mark::masked);
    at = end > at && marks.at(end) == '\\' ? end - 1 : end;
  }
}

}  // namespace sbx
