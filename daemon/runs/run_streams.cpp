#include "daemon/runs/run_streams.hpp"

namespace sbx {

RunStreams::RunStreams(EventLoop& loop, const RunSpec& spec, const Session& session,
                       const RunMachine& machine, RunRecord& record, Job& job, Callback returned)
    : loop_(loop), machine_(machine), record_(record), job_(job), returned_(std::move(returned)) {
  if (spec.request.terminal) terminal_.emplace(loop, *spec.request.terminal);
  if (const auto& limits = spec.request.shape)
    shaped_.emplace(loop, *limits, session.source().output_directory() + "/" + record.id() + ".log",
                    *resume_);
}

InputFeed& RunStreams::input() {
  if (!input_) input_ = terminal_ ? terminal_->make_keyboard() : std::make_unique<InputFeed>(loop_);
  return *input_;
}

Attempt::Streams RunStreams::for_attempt() {
  return {input().read_end(), terminal_ ? terminal_->master() : -1};
}

void RunStreams::write_input(std::string bytes, bool last, Callback written) {
  input().write(std::move(bytes), last, [this, last, written = std::move(written)] {
    if (last && terminal_ && machine_.state() < RunMachine::State::closing) terminal_->end_input();
    written();
  });
}

void RunStreams::resize(TerminalSize size, bool redraw) {
  if (!terminal_) throw RpcError(Fault::invalid_params, record_.id() + " has no terminal");
  terminal_->resize(size, redraw);
}

bool RunStreams::pass_output(Stream stream, std::string_view bytes) {
  if (machine_.state() == RunMachine::State::running) record_.facts.tail.add(stream, bytes);
  job_.glimpse(bytes);
  if (shaped_ && machine_.state() < RunMachine::State::closing) return shaped_->add(bytes);
  const auto client = record_.client();
  if (!client || shaped_) {
    job_.add_output(stream, bytes);
    return true;
  }
  record_.output(stream, bytes);
  if (!client->is_congested()) return true;
  client->when_drained([weak = std::weak_ptr(resume_)] {
    if (const auto resume = weak.lock()) (*resume)();
  });
  return false;
}

void RunStreams::interject(const std::string& line) {
  if (terminal_ || shaped_) return;
  const std::string text = "[sbx] " + line + "\n";
  record_.client() ? record_.output(Stream::error, text) : job_.add_output(Stream::error, text);
}

Fd RunStreams::lend_output(Stream stream, const std::shared_ptr<Connection>& client) {
  if (machine_.state() != RunMachine::State::running || terminal_ || shaped_ || record_.has_to_guess() ||
      record_.client() != client)
    return {};
  Fd pipe = attempt_->lend_output(stream);
  if (!pipe) return {};
  borrower_ = client;
  on_borrower_close_ = client->on_close([this] { take_back_output(); });
  return pipe;
}

void RunStreams::take_back_output() {
  on_borrower_close_.reset();
  if (attempt_ != nullptr) attempt_->take_back_output();
  returned_();
}

void RunStreams::close(const Callback& then) {
  if (terminal_) terminal_->stop_typing();
  input().abandon();
  if (!shaped_ || attempt_ == nullptr) return then();
  shaped_->close([this, then](const std::string& text, const ShapedOutput& output) {
    if (!text.empty()) record_.output(Stream::output, text);
    record_.facts.output = output;
    then();
  });
}

}  // namespace sbx
