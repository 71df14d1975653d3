#include "daemon/runs/run.hpp"

#include <csignal>

#include "daemon/handlers/broker.hpp"
#include "daemon/launch/launch_plan.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/report/walks.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/sessions/proposal.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/protection/held_files.hpp"
#include "policy/load/amendment.hpp"

namespace sbx {

Run::Run(Broker& broker, std::string id, std::shared_ptr<Session> session, RunSpec spec,
         const std::shared_ptr<Connection>& client)
    : broker_(broker),
      session_(std::move(session)),
      spec_(std::move(spec)),
      record_(broker, *session_, std::move(id), spec_, client),
      job_(std::make_shared<Job>(record_.job_facts())),
      on_client_close_(client ? client->on_close([this] { end(Outcome::cancelled); }) : nullptr),

      time_limit_(broker.loop, spec_.request.timeout, [this] { end(Outcome::timed_out); }),
      approvals_(broker, *session_, record_.id(), record_.command(),
                 {.waiting =
                      [this](const Question& question) {
                        keep_time();
                        record_.waiting(question);
                        job_->changed();
                      },
                  .resumed =
                      [this](const std::string& question, Approval approval) {
                        keep_time();
                        record_.resumed(question, approval);
                        job_->changed();
                      },
                  .widened =
                      [this] {
                        had_once_grant_ = true;
                        session_->note_once_grants(approvals_.once_grants());
                        follow_policy();
                      }}),
      admission_(broker, *session_, spec_, approvals_, record_,
                 {.decided = [this](bool admitted) { on_admission(admitted); },
                  .shadowed = [this] { leave_if_done(); }}),
      actions_(broker, session_, record_.id(), [this] { keep_time(); }),
      network_(std::make_shared<RunNetwork>(broker.loop, *session_, approvals_, record_)),
      staged_(std::make_shared<StagedChanges>(broker.loop, broker.children, *session_, approvals_)),
      settling_(broker.loop) {}

void Run::start() {
  const RunRequest& request = spec_.request;
  provide_result_file();
  if (request.terminal) terminal_.emplace(broker_.loop, *request.terminal);
  if (const auto& limits = request.shape) {
    shaped_.emplace(broker_.loop, *limits, session_->source().output_directory() + "/" + id() + ".log",
                    [this] { attempt_->resume_output(); });
  }
  if (admission_.begin()) {
    launch();
  } else {
    input_ = make_input();
  }
  // A terminal job waits for someone to attach.
  if (!request.has_input && !(terminal_ && request.background)) write_input("", true, [] {});
  broker_.jobs.add(job_);
  record_.started();
}

std::unique_ptr<InputFeed> Run::make_input() {
  return terminal_ ? terminal_->make_keyboard() : std::make_unique<InputFeed>(broker_.loop);
}

void Run::write_input(std::string bytes, bool last, Callback written) {
  input_->write(std::move(bytes), last, [this, last, written = std::move(written)] {
    if (last && terminal_ && !has_returned()) terminal_->end_input();
    written();
  });
}

void Run::resize(TerminalSize size, bool redraw) {
  if (!terminal_) throw RpcError(Fault::invalid_params, id() + " has no terminal");
  terminal_->resize(size, redraw);
}

std::string_view Run::staleness() const {
  if (!attempt_) return "";
  if (spec_.is_outside) return "it runs outside the sandbox";
  if (had_once_grant_) return "it was granted something for itself alone";
  return session_->narrowings() != narrowings_at_launch_
             ? "the session's policy has been narrowed since it started, and it keeps what it had opened"
             : "";
}

Policy Run::policy() const { return with_grants(session_->policy(), approvals_.once_grants(), host_disk()); }

void Run::on_admission(bool admitted) { admitted ? try_launch() : withhold(0); }

void Run::withhold(int signal) {
  ending_ = Withheld{signal};
  finish();
}

void Run::try_launch() {
  try {
    spec_.check_again(*session_);
    launch();
  } catch (const std::exception& error) {
    ending_ = report::NotStarted{0, error.what()};
    finish();
  }
}

void Run::take_attempt() {
  if (!input_ && !spec_.is_outside && !terminal_) {
    auto [input, attempt] = broker_.spares.take(*session_);
    input_ = std::move(input);
    attempt_ = std::move(attempt);
    return;
  }
  if (!input_) input_ = make_input();
  attempt_ = std::make_unique<Attempt>(broker_.loop, broker_.children, session_->sandbox(),
                                       input_->read_end(), terminal_ ? terminal_->master() : -1);
  if (!spec_.is_outside) attempt_->confine(session_->confine_order(approvals_.once_grants()));
}

Attempt::Observer Run::observer() {
  return {.output = [this](Stream stream, std::string_view bytes) { return pass_output(stream, bytes); },
          .refused = [this](const report::Refused& refused) { on_refusal(refused); },
          .abandoned =
              [this](std::int64_t ticket) {
                if (held_.contains(ticket)) approvals_.withdraw(held_.at(ticket), Withdrawal::run_ended);
                network_->abandon(ticket);
              },
          .dial =
              [this](const report::Dial& dial) {
                network_->dial(dial, [this, ticket = dial.ticket](int error) {
                  attempt_->send(order::Release{ticket, false, error});
                });
              },
          .staged =
              [this](const report::Staged& staged) {
                staged_->decide(staged, [this](const order::Release& release) { attempt_->send(release); });
              },
          .held =
              [this](const report::Held& held) {
                for (Violation& violation : staged_->take_held(held)) record_.held(std::move(violation));
              },
          .connected =
              [this](const Handover& handover, Fd socket) {
                handover.service == Service::actions ? actions_.accept(std::move(socket))
                                                     : network_->accept(handover, std::move(socket));
              },
          .ended = [this](const Ending& ending) { await_proxy(ending, 0); },
          .gone = [this] { on_gone(); }};
}

void Run::launch() {
  LaunchPlan plan = plan_launch(broker_.paths, spec_, *session_);
  record_.begin_attempt(std::move(plan.withheld_variables));
  plan.order.no_input = !spec_.request.has_input && !terminal_;
  plan.order.staging = held_folder(session_->policy().protection.state, id());
  provide_for_undo(plan.order);
  provide_limits(plan.order);
  take_attempt();
  attempt_->observe(observer());
  stage_ = Stage::running;
  launched_under_ = session_->identity();
  narrowings_at_launch_ = session_->narrowings();
  network_->processes_started();
  network_->follow_policy();
  attempt_->send(plan.order);
  keep_time();
}

void Run::follow_policy(std::function<void(bool)> then) {
  if (!attempt_ || spec_.is_outside || !follow_limits()) {
    // What runs outside cannot be narrowed, so it ends if it would no longer be let out.
    const bool stays = !attempt_ || attempt_->is_gone() || (spec_.is_outside && admission_.still_holds());
    if (!stays) end(Outcome::cancelled);
    if (then) stays ? then(true) : when_gone([then] { then(false); });
    return;
  }
  network_->follow_policy();
  attempt_->confine(session_->confine_order(approvals_.once_grants()), std::move(then));
}

void Run::keep_time() {
  time_limit_.set_running(stage_ == Stage::running && !approvals_.waits_for_a_person() &&
                          !actions_.waits_for_a_person());
}

void Run::signal(int number) {
  if (stage_ == Stage::admitting && asks_to_stop(number)) {
    ending_ = Withheld{number};
    return end(Outcome::cancelled);
  }
  if (!attempt_) return;
  attempt_->send(order::Signal{number});
  if (!asks_to_stop(number)) return;
  interrupted_ = true;
  // A held call handles no signal until it is let go.
  approvals_.withdraw_all(Withdrawal::cancelled);
}

void Run::end(Outcome cause) {
  if (!cause_) cause_ = cause;
  approvals_.stop_asking();
  admission_.cancel();
  if (attempt_) attempt_->send(order::End{});
  approvals_.withdraw_all(Withdrawal::cancelled);
  if (stage_ != Stage::admitting) return leave_if_done();
  std::holds_alternative<Withheld>(ending_) ? finish() : withhold(SIGTERM);
}

void Run::on_refusal(const report::Refused& refused) {
  const std::int64_t ticket = refused.ticket;
  const auto settle = [this, ticket, violation = refused.violation](const Ruling& ruling) {
    const bool again = ruling.approval == Approval::granted || ruling.approval == Approval::stale;
    if (!again) record_.refused(violation, ruling.approval);
    held_.erase(ticket);
    if (ticket != 0) attempt_->send(order::Release{ticket, again});
  };
  // It was judged under rules that a later order, already on its way, replaces.
  if (ticket != 0 && refused.generation < attempt_->generation()) return settle({Approval::stale});
  if (refused.violation.obstacle == Obstacle::fixed) return settle({Approval::never});
  if (ticket == 0 || record_.ignores(refused.violation) || is_passed_by_a_walk(refused.violation, spec_.text))
    return settle({Approval::not_asked});

  if (const RunApprovals::Ticket asked = approvals_.ask(refused.violation, Moment::in_place, false, settle);
      asked != 0)
    held_[ticket] = asked;
}

/// A command may send the proxy a request and exit at once. Its refusal still belongs in the result.
void Run::await_proxy(const Ending& ending, int round) {
  constexpr int most_rounds = 50;
  if (round == most_rounds || !network_->has_unread_request()) return on_ending(ending);
  settling_.start(std::chrono::milliseconds(1), [this, ending, round] { await_proxy(ending, round + 1); });
}

void Run::on_ending(const Ending& ending) {
  ending_ = ending;
  record_limits_hit();
  if (record_.has_to_guess()) record_.guess_refusals(policy());
  const auto* exited = std::get_if<report::Exited>(&ending);
  if (exited == nullptr || exited->left_running == 0) approvals_.withdraw_all(Withdrawal::run_ended);
  const bool failed =
      exited != nullptr ? exited->wait_status != 0 : std::holds_alternative<report::NotStarted>(ending);
  if (!failed || cause_ || interrupted_ || record_.attempts() > 1) return finish();
  stage_ = Stage::asking;
  keep_time();
  ask_after_failure();
}

void Run::ask_after_failure() {
  Violation* violation = record_.first_unasked();
  if (violation == nullptr || record_.only_walked() || !futility_of(*session_, *violation).empty())
    return finish();
  if (!refusal_of(session_->policy(),
                  narrowest_permission(name_of(violation->kind), violation->operation, violation->target))) {
    violation->approval = Approval::granted;
    return finish();
  }
  // What the command has read of its input is gone.
  const bool can_retry = input_->consumed() == 0;
  approvals_.ask(
      *violation, Moment::after_failure, can_retry,
      [this](const Ruling& ruling) { on_ruling_after_failure(ruling); },
      launched_under_ == session_->identity());
}

void Run::on_ruling_after_failure(const Ruling& ruling) {
  if (ruling.approval == Approval::stale && !cause_) return ask_after_failure();
  // A once grant ends with the run, so without a retry it has allowed nothing.
  record_.answer_unasked(ruling.once && !ruling.retry ? Approval::withdrawn : ruling.approval,
                         ruling.decider);
  if (ruling.approval != Approval::granted || !ruling.retry || !still_holds(ruling)) return finish();
  stage_ = Stage::retrying;
  retry_ruling_ = ruling;
  // What the first attempt left running would get in the way of the second.
  attempt_->send(order::End{});
  approvals_.withdraw_all(Withdrawal::run_ended);
  if (attempt_->is_gone()) on_gone();
}

bool Run::still_holds(const Ruling& ruling) {
  if (ruling.policy == session_->identity()) return true;
  approvals_.record_stale(ruling);
  record_.give_up_retry();
  return false;
}

void Run::on_gone() {
  if (has_returned()) record_limits_hit();
  network_->processes_gone();
  actions_.close();
  approvals_.withdraw_in_place();
  if (stage_ == Stage::retrying) return broker_.loop.post([self = shared_from_this()] { self->retry(); });

  leave_if_done();
}

void Run::retry() {
  // The answer and the end of the first attempt may both have led here.
  if (stage_ != Stage::retrying) return;
  if (auto* exited = std::get_if<report::Exited>(&ending_)) exited->left_running = 0;
  if (cause_ || interrupted_ || !still_holds(*retry_ruling_)) return finish();
  record_.retrying();
  try_launch();
}

void Run::finish() {
  stage_ = Stage::finishing;
  keep_time();
  if (!shaped_ || !attempt_) return conclude();
  shaped_->close([this](const std::string& text, const ShapedOutput& output) {
    record_.shaped(text, output);
    conclude();
  });
}

void Run::conclude() {
  stage_ = Stage::returned;
  if (terminal_) terminal_->stop_typing();
  input_->abandon();
  network_->record_traffic();
  record_.remark(staged_->remark(id()));
  record_.finish(ending_, cause_, input_->consumed());
  on_client_close_.reset();
  // A job has no share in what was granted for the run.
  if (approvals_.drop_once_grants()) follow_policy();
  if (attempt_) attempt_->resume_output();
  publish_result();
  // Not sooner, or it would take its time from this run.
  broker_.loop.post([&broker = broker_, session = session_] {
    if (broker.sessions.named(session->name()) == session) broker.spares.prepare(*session);
  });
}

/// Whoever waits for a run in the background finds its result file, and its entry survives a crash.
void Run::publish_result() {
  const auto publish = [self = shared_from_this()](const std::exception_ptr& failure) {
    if (failure)
      log_error("cannot write the result of " + self->id() + " to " + *self->spec_.request.result_file);
    self->job_->set_result(self->record_.result());
    self->leave_if_done();
  };
  if (!spec_.request.background) return publish(nullptr);
  broker_.ledger.use([](Store&) {},
                     [this, publish](const std::exception_ptr&) {
                       if (!result_file_) return publish(nullptr);
                       broker_.loop.offload([this] { result_file_->write(record_.result()); }, publish);
                     });
}

void Run::leave_if_done() {
  if (!job_->result() || admission_.is_consulting()) return;
  admission_.record_opinion();
  // The last words of what it left running belong in its log.
  if (attempt_ && attempt_->has_lent_output() && record_.left_running() && !cause_) return;
  if ((attempt_ && !attempt_->is_gone()) || std::exchange(leaving_, true)) return;
  // Later, because the call that led here may still be using the run.
  broker_.loop.post([self = shared_from_this()] {
    self->network_->record_traffic();
    self->session_->touch();
    if (self->job_->is_detached()) self->record_.job_ended();
    self->broker_.jobs.retire(self->job_);
    self->broker_.runs.forget(self->id());
    for (const Callback& action : std::exchange(self->when_gone_, {})) action();
  });
}

}  // namespace sbx
