// Where a run's output goes: to its client, its shaper or its job's log, or past the daemon altogether.

#include <csignal>

#include "daemon/rpc/connection.hpp"
#include "daemon/runs/run.hpp"

namespace sbx {

bool Run::pass_output(Stream stream, std::string_view bytes) {
  if (stage_ == Stage::running) record_.overhear(stream, bytes);
  if (shaped_ && stage_ < Stage::finishing) return shaped_->add(bytes);
  const auto client = record_.client();
  if (!client || shaped_) {
    job_->add_output(stream, bytes);
    return true;
  }
  record_.output(stream, bytes);
  if (!client->is_congested()) return true;
  client->when_drained([weak = weak_from_this()] {
    if (const auto run = weak.lock()) run->attempt_->resume_output();
  });
  return false;
}

void Run::close_output(Stream stream) {
  // To a program, a terminal that nobody looks at any more has hung up.
  if (terminal_) return signal(SIGHUP);
  if (attempt_) attempt_->close_output(stream);
}

Fd Run::lend_output(Stream stream, const std::shared_ptr<Connection>& client) {
  if (stage_ != Stage::running || terminal_ || shaped_ || record_.has_to_guess() ||
      record_.client() != client)
    return {};
  Fd pipe = attempt_->lend_output(stream);
  if (!pipe) return {};
  borrower_ = client;
  on_borrower_close_ = client->on_close([this] { take_back_output(); });
  return pipe;
}

void Run::take_back_output() {
  on_borrower_close_.reset();
  if (attempt_) attempt_->take_back_output();
  leave_if_done();
}

}  // namespace sbx
