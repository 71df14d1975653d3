#include "client/sbxctl/terminal/borrowed_output.hpp"

#include <algorithm>

#include "platform/posix/native.hpp"

namespace sbx::ctl {
namespace {

constexpr std::size_t worth_borrowing = std::size_t{256} << 10U;
/// Larger pipes mean fewer wake-ups, but all of a user's share one allowance, of 64 MiB by default. So only a
/// flood gets the largest.
constexpr int first_size = 256 << 10;
constexpr int largest_size = 1 << 20;
constexpr std::size_t flood = std::size_t{16} << 20U;

}  // namespace

BorrowedOutput::BorrowedOutput(Client& client, std::string run, Writer writer)
    : client_(client), run_(std::move(run)), writer_(std::move(writer)) {}

void BorrowedOutput::count(std::size_t bytes) {
  const bool has_asked = counted_ >= worth_borrowing;
  counted_ += bytes;
  if (has_asked || counted_ < worth_borrowing || request_ >= 0) return;
  request_ = client_.send("run.borrowOutput", {{"run", run_}, {"stream", "stdout"}});
}

bool BorrowedOutput::take(const Message& message) {
  if (message.id != request_) return false;
  request_ = -1;
  // The run may have returned meanwhile.
  if (message.error || !message.fields().flag("lent")) return true;
  pipe_ = client_.take_descriptor();
  if (!pipe_) {
    // This process had no descriptor to spare.
    client_.send("run.returnOutput", {{"run", run_}});
    return true;
  }
  can_move_ = can_move_ && S_ISFIFO(status_of(STDOUT_FILENO).st_mode);
  enlarge(first_size);
  return true;
}

void BorrowedOutput::enlarge(int bytes) const {
  try_enlarge_pipe(pipe_.get(), bytes);
  if (can_move_) try_enlarge_pipe(STDOUT_FILENO, bytes);
}

pollfd BorrowedOutput::source() const {
  return pipe_ && awaits_room_ ? pollfd{STDOUT_FILENO, POLLOUT, 0} : pollfd{pipe_.get(), POLLIN, 0};
}

void BorrowedOutput::pass_on() {
  if (!pipe_) return;
  if (!can_move_) return writer_(read(largest_size));
  const ssize_t size = move_between_pipes(pipe_.get(), STDOUT_FILENO, largest_size);
  // Copying meets any other error again, and knows what to do about it.
  can_move_ = size >= 0 || errno == EAGAIN || errno == EINTR;
  // One side was ready, so it is the other that is not.
  awaits_room_ = can_move_ && size < 0 && !awaits_room_;
  if (size == 0) pipe_.close();
  if (size <= 0 || counted_ >= flood) return;
  counted_ += static_cast<std::size_t>(size);
  if (counted_ >= flood) enlarge(largest_size);
}

void BorrowedOutput::stop_moving() { can_move_ = awaits_room_ = false; }

std::string BorrowedOutput::read(std::size_t limit) {
  static std::array<char, 65536> chunk;
  const ssize_t size = ::read(pipe_.get(), chunk.data(), std::min(limit, chunk.size()));
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) pipe_.close();
  return {chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

void BorrowedOutput::drain(bool last) {
  if (!pipe_) return;
  std::string bytes;
  for (const std::size_t waiting = bytes_waiting(pipe_.get()); bytes.size() < waiting;) {
    const std::string more = read(waiting - bytes.size());
    if (more.empty()) break;
    bytes += more;
  }
  if (last) give_back();
  writer_(std::move(bytes));
}

void BorrowedOutput::give_back() {
  close();
  client_.send("run.returnOutput", {{"run", run_}});
}

void BorrowedOutput::close() {
  pipe_.close();
  counted_ = 0;
  awaits_room_ = false;
}

}  // namespace sbx::ctl
