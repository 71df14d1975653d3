#include "protocol/rpc/wall_time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <ctime>

namespace sbx {

WallTime wall_time_now() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

std::string format_time(WallTime time) {
  // A time before 1970 has a negative remainder.
  const WallTime milliseconds = ((time % 1000) + 1000) % 1000;
  const std::time_t seconds = (time - milliseconds) / 1000;
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string(text.data(), size) + std::to_string(1000 + milliseconds).substr(1) + "Z";
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  constexpr std::string_view units = "smhdw";
  constexpr std::array<std::int64_t, units.size()> lengths{1, 60, 3600, 86400, 604800};
  std::int64_t seconds = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    std::uint32_t count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc() || text.size() > 32) return std::nullopt;
    text = {end, text.end()};
    if (text.empty()) return first ? std::optional<std::int64_t>(count) : std::nullopt;
    const std::size_t unit = units.find(text.front());
    if (unit == std::string_view::npos) return std::nullopt;
    seconds += count * lengths.at(unit);
    text.remove_prefix(1);
  }
  return seconds;
}

std::optional<WallTime> parse_time(std::string_view text, WallTime now) {
  if (const auto ago = parse_duration(text)) return now - (std::min(*ago, now / 1000) * 1000);
  const bool universal = text.ends_with('Z');
  std::string plain(text.substr(0, text.size() - (universal ? 1 : 0)));
  WallTime milliseconds = 0;
  if (const std::size_t point = plain.find('.'); point != std::string::npos) {
    const std::string digits = (plain.substr(point + 1) + "000").substr(0, 3);
    if (plain.find_first_not_of("0123456789", point + 1) != std::string::npos) return std::nullopt;
    milliseconds = std::stol(digits);
    plain.resize(point);
  }
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    parts.tm_isdst = -1;
    const char* end = ::strptime(plain.c_str(), format, &parts);
    if (end != nullptr && *end == '\0')
      return ((universal ? ::timegm(&parts) : std::mktime(&parts)) * 1000) + milliseconds;
  }
  return std::nullopt;
}

}  // namespace sbx
