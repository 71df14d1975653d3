#include "daemon/loop/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <memory>

#include "policy/text.hpp"

namespace sbx {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance("sbxd");
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  const std::string line = printable(message, 4096);
  logger().log(level, spdlog::string_view_t(line));
}

}  // namespace

void open_log(const std::string& file, bool also_standard_error) {
  constexpr std::size_t file_size = std::size_t{2} << 20U;
  logger().sinks().push_back(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, file_size, 2));
  if (also_standard_error) logger().sinks().push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger().flush_on(spdlog::level::info);
}

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

void log_info(std::string_view message) { write(spdlog::level::info, message); }
void log_error(std::string_view message) { write(spdlog::level::err, message); }

}  // namespace sbx
