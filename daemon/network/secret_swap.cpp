#include "daemon/network/secret_swap.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

constexpr std::size_t unmistakable = 8;

/// Servers store or publish these, or act on them.
bool is_content(const std::string& name) {
  return std::ranges::any_of(
      std::array{"host", "user-agent", "referer", "origin", "content-", "accept", "range", "if-",
                 "destination", "location", "link", "slug", "from", "x-forwarded", "transfer-"},
      [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

void ReplyMask::add(const std::string& real, std::string placeholder) {
  placeholder.resize(real.size(), 'x');
  if (real.size() >= unmistakable) pairs_.emplace_back(real, std::move(placeholder));
}

void ReplyMask::keep_to_long_values() {
  std::erase_if(pairs_, [](const auto& pair) { return pair.first.size() < 2 * unmistakable; });
}

std::string ReplyMask::pass(std::string bytes, std::size_t least_held) {
  if (!ending_.empty()) bytes.insert(0, ending_);
  for (const auto& [real, placeholder] : pairs_) {
    for (char* at = bytes.data(); at != nullptr;) {
      at = static_cast<char*>(
          ::memmem(at, bytes.size() - static_cast<std::size_t>(at - bytes.data()), real.data(), real.size()));
      if (at != nullptr) at = std::ranges::copy(placeholder, at).out;
    }
  }
  std::size_t open = 0;
  for (const auto& [real, placeholder] : pairs_) {
    for (std::size_t size = std::min(real.size() - 1, bytes.size()); size > open; --size) {
      if (std::string_view(bytes).ends_with(std::string_view(real).substr(0, size))) open = size;
    }
  }
  ending_ = bytes.substr(bytes.size() - open);
  const std::size_t end = std::max(sent_, bytes.size() - (open >= least_held ? open : 0));
  const std::size_t begin = std::exchange(sent_, open - (bytes.size() - end));
  bytes.resize(end);
  bytes.erase(0, begin);
  return bytes;
}

Swap swap_in(http::fields& header, const std::vector<HeldSecret>& secrets) {
  Swap swap;
  std::vector<std::pair<std::string, std::string>> changed;
  for (const HeldSecret& secret : secrets) swap.mask.add(secret.value, secret.placeholder);
  for (auto field = header.begin(); field != header.end();) {
    const std::string name = lower_case(field->name_string());
    const std::string given(field->value());
    const auto login =
        lower_case(given.substr(0, 6)) == "basic " ? from_base64(trim(given).substr(6)) : std::nullopt;
    std::string value = login.value_or(given);
    for (const HeldSecret& secret : secrets) {
      const bool may_hold =
          secret.placeholder.size() >= unmistakable ? !is_content(name) : name == "authorization";
      if (!may_hold || secret.placeholder.empty() || value.find(secret.placeholder) == std::string::npos ||
          secret.value.find_first_of("\r\n") != std::string::npos)
        continue;
      // A short one may be part of the user's name too.
      boost::algorithm::replace_last(value, secret.placeholder, secret.value);
      if (swap.source.empty()) swap.source = secret.source;
    }
    if (value == login.value_or(given)) {
      ++field;
      continue;
    }
    if (login) swap.mask.add(to_base64(value), to_base64(*login));
    changed.emplace_back(field->name_string(), login ? "Basic " + to_base64(value) : value);
    field = header.erase(field);
  }
  for (const auto& [name, value] : changed) header.insert(name, value);
  return swap;
}

}  // namespace sbx
