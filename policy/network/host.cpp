#include "policy/network/host.hpp"

#include <algorithm>
#include <array>

#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr unsigned mapped_bits = 96;

bool is_label(const std::string& label) {
  return !label.empty() && label.size() <= 63 &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
}

/// Some resolver would read a name that ends in a number as an address.
bool is_number(const std::string& label) {
  return label.starts_with("0x") ? label.find_first_not_of("0123456789abcdef", 2) == std::string::npos
                                 : label.find_first_not_of("0123456789") == std::string::npos;
}

/// Takes the port off the end, if there is one. False if it is no port.
bool take_port(std::string_view& text, std::uint16_t& port) {
  const std::size_t colon = text.rfind(':');
  const std::size_t bracket = text.rfind(']');
  const bool after_slash = text.find('/') < colon;
  const bool has_port =
      colon != std::string_view::npos &&
      (bracket != std::string_view::npos ? bracket < colon : text.find(':') == colon || after_slash);
  if (!has_port) return true;
  port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  text = text.substr(0, colon);
  return port != 0;
}

/// Endings that are set aside for private use, so that all below one is still a small world.
bool is_private_ending(const std::string& name) {
  constexpr std::array endings{"test",     "example", "invalid", "localhost", "local",
                               "internal", "lan",     "home",    "corp"};
  return contains(endings, name);
}

}  // namespace

Host Host::of(const IpAddress& address) {
  return {"", address.is_unspecified() ? IpAddress::parse(address.is_v4() ? "127.0.0.1" : "::1") : address};
}

std::optional<Host> Host::parse(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
    if (text.find(':') == std::string_view::npos) return std::nullopt;
  } else if (text.ends_with('.')) {
    text.remove_suffix(1);
  }
  if (text.size() > 253) return std::nullopt;
  if (const auto address = IpAddress::parse(text)) return of(*address);
  std::string name = lower_case(text);
  const std::vector<std::string> labels = split(name, '.');
  if (!std::ranges::all_of(labels, is_label) || is_number(labels.back())) return std::nullopt;
  return Host{std::move(name), std::nullopt};
}

bool Host::is_local() const {
  return address ? address->is_loopback() : name == "localhost" || name.ends_with(".localhost");
}

std::string Host::text() const {
  if (!address) return name;
  return address->is_v4() ? address->text() : "[" + address->text() + "]";
}

std::optional<Destination> Destination::parse(std::string_view text, std::uint16_t default_port) {
  const auto host = take_port(text, default_port) ? Host::parse(text) : std::nullopt;
  return host ? std::optional(Destination{*host, default_port}) : std::nullopt;
}

std::string Destination::text() const {
  return port == 0 ? host.text() : host.text() + ":" + std::to_string(port);
}

HostPattern HostPattern::parse(std::string_view text, bool may_be_everything) {
  const std::string shown = "\"" + printable(text, 100) + "\" ";
  const auto fail = [&](const char* problem) { throw PolicyError(shown + problem); };
  if (text.find("://") != std::string_view::npos) fail("is a URL; write only its host, as in example.com");
  if (!std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }))
    fail("is not ASCII; write its xn-- form");
  HostPattern pattern;
  if (!take_port(text, pattern.base_.port)) fail("has no port from 1 to 65535 after its colon");
  std::optional<unsigned> bits;
  if (text == "*") {
    pattern.form_ = Form::everything;
  } else if (text.starts_with("*.")) {
    pattern.form_ = Form::subdomains;
    text.remove_prefix(2);
  } else if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    pattern.form_ = Form::range;
    bits = parse_number<unsigned>(text.substr(slash + 1));
    text = text.substr(0, slash);
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  }
  const auto host = pattern.form_ == Form::range ? Host{"", IpAddress::parse(text)} : Host::parse(text);
  if (pattern.form_ == Form::range) {
    const unsigned offset = text.find(':') == std::string_view::npos ? mapped_bits : 0;
    // `192.168/16` would be the range around 192.0.0.168, which nobody means.
    const bool shortened = offset != 0 && std::ranges::count(text, '.') != 3;
    if (!host->address || shortened || !bits || *bits > 128 - offset)
      fail("is no range; write one as in 10.0.0.0/8, and a host without a path");
    pattern.prefix_bits_ = *bits + offset;
  }
  if (pattern.form_ != Form::everything && (!host || (pattern.form_ == Form::subdomains && host->address))) {
    fail("is no host; write a name, *.name, an address or a range, each with an optional :port");
  }
  pattern.base_.host = host.value_or(Host{});
  const std::string& name = pattern.base_.host.name;
  const bool whole_ending =
      pattern.form_ == Form::subdomains && name.find('.') == std::string::npos && !is_private_ending(name);
  const bool all_of_ipv4 = pattern.form_ == Form::range && pattern.prefix_bits_ <= mapped_bits &&
                           IpAddress::parse("0.0.0.0")->shares_prefix(*host->address, pattern.prefix_bits_);
  if (!may_be_everything && (pattern.form_ == Form::everything || whole_ending || all_of_ipv4)) {
    fail(R"(would allow nearly everything; name the hosts, or set network.mode to "open")");
  }
  return pattern;
}

bool HostPattern::matches(const Destination& destination) const {
  const Host& host = destination.host;
  if (base_.port != 0 && base_.port != destination.port) return false;
  switch (form_) {
    case Form::exact: return host == base_.host || (base_.host.name == "localhost" && host.is_local());
    case Form::subdomains: return host.name.ends_with("." + base_.host.name);
    case Form::range: return host.address && host.address->shares_prefix(*base_.host.address, prefix_bits_);
    default: return true;
  }
}

std::string HostPattern::text() const {
  std::string text = form_ == Form::everything ? "*" : base_.host.text();
  if (form_ == Form::subdomains) text.insert(0, "*.");
  if (form_ == Form::range && base_.host.address->is_v4() && prefix_bits_ < mapped_bits) {
    text = "[::ffff:" + text + "]/" + std::to_string(prefix_bits_);
  } else if (form_ == Form::range) {
    text += "/" + std::to_string(prefix_bits_ - (base_.host.address->is_v4() ? mapped_bits : 0));
  }
  return base_.port == 0 ? text : text + ":" + std::to_string(base_.port);
}

Destination HostPattern::example() const {
  return form_ == Form::subdomains ? Destination{{"any." + base_.host.name, std::nullopt}, base_.port}
                                   : base_;
}

}  // namespace sbx
