#include "policy/git/git_address.hpp"

#include <algorithm>
#include <array>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::uint16_t ssh_port = 22;

std::optional<GitAddress> address_on(std::string_view authority, std::uint16_t usual_port) {
  const bool is_ssh = usual_port == ssh_port;
  const std::size_t at = authority.find('@');
  const std::string_view user = at == std::string_view::npos ? "" : authority.substr(0, at);
  const std::string_view host = authority.substr(at + 1);
  const auto is_plain = [&](unsigned char letter) {
    // Git decodes an SSH address before it looks for the host.
    return std::isalnum(letter) != 0 || contains(std::string_view(is_ssh ? "._-+" : "._-+~:=%"), letter);
  };
  const auto destination = Destination::parse(host, usual_port);
  if (!destination || !std::ranges::all_of(user, is_plain) || user.starts_with('-') || host.starts_with('-'))
    return std::nullopt;
  return GitAddress{destination, is_ssh};
}

}  // namespace

std::optional<GitAddress> GitAddress::parse(std::string_view text) {
  constexpr auto schemes = std::to_array<std::pair<std::string_view, std::uint16_t>>(
      {{"https://", 443}, {"http://", 80}, {"ssh://", ssh_port}, {"git://", 9418}});
  constexpr std::string_view file = "file://";
  if (text.starts_with('-') || printable(text) != text) return std::nullopt;
  for (const auto& [scheme, port] : schemes) {
    if (!text.starts_with(scheme)) continue;
    text.remove_prefix(scheme.size());
    // Git takes a name in brackets for the host wherever it follows an @.
    if (text.find("@[", std::min(text.find('/'), text.size())) != std::string_view::npos) return std::nullopt;
    return address_on(text.substr(0, text.find('/')), port);
  }
  if (text.starts_with(file)) {
    text.remove_prefix(file.size());
    if (!text.starts_with('/') || text.find_first_of("%[") != std::string_view::npos) return std::nullopt;
    return GitAddress{std::nullopt, false, std::string(text)};
  }
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.find('/') < colon)
    return GitAddress{std::nullopt, false, std::string(text)};
  const std::string_view rest = text.substr(colon);
  if (rest.starts_with("::") || rest.starts_with("://") || contains(text, '[')) return std::nullopt;
  return address_on(text.substr(0, colon), ssh_port);
}

}  // namespace sbx
