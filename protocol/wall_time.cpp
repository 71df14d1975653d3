#include "protocol/wall_time.hpp"

#include <array>
#include <chrono>
#include <ctime>

namespace sbx {

WallTime wall_time_now() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

std::string format_time(WallTime time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string(text.data(), size) + std::to_string(1000 + (time % 1000)).substr(1) + "Z";
}

}  // namespace sbx
