#pragma once

#include <exception>
#include <string>
#include <string_view>

// The daemon's log. A message is made printable, so a command's text cannot forge a line.
namespace sbx {

/// Three files of 2 MiB each, in turn. Until this is called, nothing is logged.
void open_log(const std::string& file, bool also_standard_error);
std::string message_of(const std::exception_ptr& failure);

void log_info(std::string_view message);
void log_error(std::string_view message);

}  // namespace sbx
