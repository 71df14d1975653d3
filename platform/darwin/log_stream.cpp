#include "platform/darwin/log_stream.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/seatbelt/log_entry.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {
namespace {

/// A subshell waits for the end of the input, and then ends its process group, which is itself and `log`. The
/// shell leaves at once, so that neither is a child of the daemon, whose sweep for strays would kill it.
constexpr const char* stream_script =
    "exec 3<&0; (/usr/bin/log stream --style ndjson --predicate 'processID == 0 AND eventMessage CONTAINS "
    "\"sbx-\"' &"
    " exec >&-; read -r _ <&3; kill 0) &";

/// Nobody can guess it, so no command can have its refusals charged to another run.
std::string new_tag() {
  std::array<std::uint64_t, 2> bits{};
  ::arc4random_buf(bits.data(), sizeof bits);
  return "sbx-" + hexadecimal(bits[0], 16) + hexadecimal(bits[1], 16);
}

/// False if the reader has gone. A line that did not fit is cut off from the next by that one's line feed.
bool offer(const Fd& pipe, std::string_view line) {
  const std::string text = "\n" + std::string(line) + "\n";
  return uninterrupted([&] { return ::write(pipe.get(), text.data(), text.size()); }) >= 0 || errno != EPIPE;
}

}  // namespace

Fd LogStream::subscribe() {
  keep_running();
  Pipe pipe = make_pipe();
  std::string tag = new_tag();
  write_all(pipe.write.get(), tag);
  set_nonblocking(pipe.write.get());
  check(::fcntl(pipe.write.get(), F_SETNOSIGPIPE, 1), "fcntl");
  const std::scoped_lock lock(routes_mutex_);
  std::erase_if(routes_, [](const auto& route) { return !offer(route.second, ""); });
  routes_.emplace(std::move(tag), std::move(pipe.write));
  return std::move(pipe.read);
}

void LogStream::keep_running() {
  // It ends at once for a user who may not read the log.
  constexpr std::chrono::seconds between_starts{10};
  const std::scoped_lock lock(process_mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (running_ || (started_at_ && now - *started_at_ < between_starts)) return;
  stop();
  started_at_ = now;
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  // Only the end of the output says that `log` has died.
  spawn({"/bin/sh", "-c", stream_script}, {}, {input.read.get(), output.write.get(), -1});
  lifeline_ = std::move(input.write);
  running_ = true;
  reader_ = std::thread([this, lines = std::move(output.read)] { read(lines); });
}

void LogStream::stop() {
  running_ = false;
  lifeline_.close();
  if (reader_.joinable()) reader_.join();
}

void LogStream::read(const Fd& output) {
  // `log` keeps the pipe open if its shell was killed, so `stop` cannot count on the end.
  constexpr int milliseconds_between_looks = 2000;
  LineBuffer lines(max_request_bytes);
  std::array<char, 16384> chunk{};
  try {
    while (running_) {
      if (!await_readable({output.get()}, milliseconds_between_looks)[0]) continue;
      const ssize_t size = uninterrupted([&] { return ::read(output.get(), chunk.data(), chunk.size()); });
      if (size <= 0) break;
      lines.append({chunk.data(), static_cast<std::size_t>(size)});
      while (const auto line = lines.next()) route(*line);
    }
    running_ = false;
  } catch (const std::exception&) {
    running_ = false;
  }
}

void LogStream::route(std::string_view line) {
  const auto entry = seatbelt::read_log_entry(line);
  if (!entry || seatbelt::is_noise(*entry)) return;
  const std::scoped_lock lock(routes_mutex_);
  const auto found = routes_.find(entry->tag);
  if (found != routes_.end() && !offer(found->second, line)) routes_.erase(found);
}

}  // namespace sbx
