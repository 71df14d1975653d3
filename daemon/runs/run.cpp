#include "daemon/runs/run.hpp"

#include <boost/json/value.hpp>
#include <csignal>

#include "daemon/launch/launch_plan.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/network/name_table.hpp"
#include "daemon/report/walks.hpp"
#include "daemon/sessions/proposal.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/protection/held_files.hpp"
#include "policy/load/amendment.hpp"
#include "policy/text.hpp"

namespace sbx {

template <typename Work>
auto Run::protect(Work work) {
  return [this, work](const auto&... arguments) {
    guarded([this](const std::exception_ptr& failure) { fail(failure); }, [&] { work(arguments...); });
  };
}

Run::Run(const RunContext& context, std::shared_ptr<Session> session, std::shared_ptr<NameTable> names,
         RunSpec spec, const std::shared_ptr<Connection>& client)
    : context_(context),
      session_(std::move(session)),
      spec_(std::move(spec)),
      record_(context.loop, context.events, *session_, context.ledger.new_id('r'), spec_, client),
      job_(std::make_shared<Job>(record_.job_facts())),
      on_client_close_(client ? client->on_close([this] { cancel(); }) : nullptr),
      streams_(context.loop, spec_, *session_, machine_, record_, *job_, [this] { raise(Input::released); }),
      time_limit_(context.loop, spec_.request.timeout, [this] { raise(Input::timed_out); }),
      spare_timer_(context.loop),
      approvals_(context.approvals, *session_, id(), record_.command(), approvals_observer()),
      admission_(
          context.loop, context.children, *session_, spec_, approvals_, record_,
          {.decided = [this](bool admitted) { raise(admitted ? Input::admitted : Input::not_started); },
           .shadowed = [this] { raise(Input::released); },
           .failed = [this](const std::exception_ptr& failure) { fail(failure); }}),
      network_(std::make_shared<RunNetwork>(context.loop, context.children, *session_, std::move(names),
                                            approvals_, record_)),
      staged_(std::make_shared<StagedChanges>(context.loop, context.children, *session_, approvals_)) {
  record_.facts.ending = Withheld{};
  record_.interject = [this](const std::string& line) { streams_.interject(line); };
}

void Run::start() {
  const RunRequest& request = spec_.request;
  try {
    if (request.result_file) result_file_ = ResultFile::for_later(*request.result_file, request.umask);
  } catch (const std::system_error& error) {
    throw RpcError(Fault::invalid_params, error.what());
  }
  // This launch is no step, because its failure goes to the client as an error.
  if (admission_.begin() && !machine_.on(Input::admitted, {}).empty()) launch();
  // A terminal job waits for someone to attach.
  if (!request.has_input && !(request.terminal && request.background)) streams_.write_input("", true, [] {});
  record_.started(result_file_);
  keep_time();
}

void Run::raise(Input input) {
  if (record_.result() && !admission_.is_consulting()) admission_.record_opinion();
  const bool is_taking_steps = !steps_.empty();
  const RunMachine::Steps steps =
      machine_.on(input, {.processes = attempt_ && !attempt_->is_gone(),
                          .guard = admission_.is_consulting(),
                          .lent_output = attempt_ && attempt_->has_lent_output() && record_.left_running()});
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  for (; !is_taking_steps && !steps_.empty(); steps_.pop_front()) protect([this] { take(steps_.front()); })();
  keep_time();
}

void Run::fail(const std::exception_ptr& failure) {
  log_error(id() + " failed: " + message_of(failure));
  if (!has_returned()) record_.facts.ending = Lost{};
  raise(Input::fault);
}

void Run::take(Step step) {
  switch (step) {
    case Step::launch: return try_launch();
    case Step::end_processes:
      if (attempt_) attempt_->send(order::End{});
      approvals_.stop_asking();
      admission_.cancel();
      [[fallthrough]];
    case Step::withdraw_questions: return approvals_.withdraw_all(Withdrawal::cancelled);
    case Step::ask_after_failure: return ask_after_failure();
    case Step::clear_attempt:
      attempt_->send(order::End{});
      return approvals_.withdraw_all(Withdrawal::run_ended);
    // Later, because the first attempt may be what has called.
    case Step::prepare_retry:
      return context_.loop.post(protect([self = shared_from_this()] { self->prepare_retry(); }));
    case Step::close_output: return streams_.close([this] { raise(Input::output_closed); });
    case Step::publish: return publish();
    case Step::abandon:
      if (!record_.result()) record_.abandon();
      return job_->set_result(record_.result().value());
    case Step::leave: return context_.loop.post([self = shared_from_this()] { self->leave(); });
  }
}

RunApprovals::Observer Run::approvals_observer() {
  const auto changed = [this] {
    keep_time();
    job_->changed();
  };
  return {.waiting = [=, this](const Question& question) { record_.waiting(question), changed(); },
          .resumed = [=, this](const std::string& question,
                               Approval approval) { record_.resumed(question, approval), changed(); },
          .widened = [this] { session_->note_once_grants(approvals_.once_grants()), follow_policy(); }};
}

Attempt::Observer Run::attempt_observer() {
  const auto release = [this](const order::Release& order) { attempt_->send(order); };
  const auto abandoned = [this](std::int64_t ticket) {
    if (held_.contains(ticket)) approvals_.withdraw(held_.at(ticket), Withdrawal::run_ended);
    network_->abandon(ticket);
  };
  const auto dial = [=, this](const report::Dial& wanted) {
    network_->dial(wanted, [=, ticket = wanted.ticket](int error) { release({ticket, false, error}); });
  };
  const auto held = [this](const report::Held& files) {
    for (Violation& violation : staged_->take_held(files, id()))
      record_.refused_in_silence(std::move(violation));
  };
  const auto connected = [this](const Handover& handover, Fd socket) {
    if (handover.service != Service::actions) return network_->accept(handover, std::move(socket));
    if (!inside_) inside_ = context_.open_inside_channel(*this);
    inside_->accept(std::move(socket));
  };
  return {
      .output = [this](Stream stream, std::string_view bytes) { return streams_.pass_output(stream, bytes); },
      .refused = [this](const report::Refused& refused) { on_refusal(refused); },
      .abandoned = abandoned,
      .dial = dial,
      .staged = [=, this](const report::Staged& files) { staged_->decide(files, release); },
      .held = held,
      .redaction = [=, this](const report::Redaction& wanted) { network_->secrets().serve(wanted, release); },
      .connected = connected,
      .stepped = [this] { on_step(); },
      .ended =
          [this](const Ending& ending) { network_->when_judged(protect([=, this] { on_ending(ending); })); },
      .gone = [this] { on_gone(); },
      .failed = [this](const std::exception_ptr& failure) { fail(failure); }};
}

std::string_view Run::staleness() const {
  if (!attempt_) return "";
  if (spec_.is_outside) return "it runs outside the sandbox";
  if (approvals_.has_widened()) return "it was granted something for itself alone";
  return session_->narrowings() != narrowings_at_launch_
             ? "the session's policy has been narrowed since it started, and it keeps what it had opened"
             : "";
}

Policy Run::policy() const { return with_grants(session_->policy(), approvals_.once_grants(), host_disk()); }

void Run::try_launch() {
  try {
    if (attempt_) record_.retrying();
    spec_.check_again(*session_);
    launch();
  } catch (const std::exception& error) {
    record_.facts.ending = report::NotStarted{0, error.what()};
    raise(Input::not_started);
  }
}

void Run::provide_for_undo(order::Launch& launch) {
  const Abilities abilities = session_->backend().abilities();
  if (abilities.keeps_changes && !spec_.is_outside)
    launch.undo =
        context_.undo.order_for(*session_, id(), record_.facts.attempts, spec_.request.session.environment);
  if (launch.undo) disk_watch_ = context_.undo.watch_disk();
  if (abilities.snapshot_command.empty() || !session_->policy().undo.takes_snapshots()) return;
  if (spec_.is_outside || may_write_outside(policy(), session_->source().workspace()))
    context_.snapshots.take(session_->sandbox(), abilities.snapshot_command);
}

void Run::launch() {
  LaunchPlan plan = plan_launch(context_.paths, spec_, *session_);
  record_.begin_attempt(std::move(plan.withheld_variables));
  if (!spec_.is_outside) {
    network_->secrets().prepare(plan.order.environment);
    network_->offer_agent(plan.order.environment);
  }
  plan.order.no_input = !spec_.request.has_input && !streams_.has_terminal();
  plan.order.staging = held_folder(session_->policy().protection.state, id());
  provide_for_undo(plan.order);
  if (!spec_.is_outside) plan.order.group = limits_.set(context_.paths.delegation, session_->policy().limits);
  const Session::Work work = spec_.work(*session_);
  if (streams_.is_plain() && !spec_.is_outside && work == Session::Work::any) {
    auto [input, attempt] = context_.spares.take(*session_);
    streams_.adopt_input(std::move(input));
    attempt_ = std::move(attempt);
    // Not sooner, or starting a spare would take its time from a short command.
    spare_timer_.start(std::chrono::milliseconds(5), [this] { prepare_spare(); });
  } else {
    attempt_ = std::make_unique<Attempt>(context_.loop, context_.children, session_->sandbox(),
                                         streams_.for_attempt());
    if (!spec_.is_outside) attempt_->confine(session_->confine_order(approvals_.once_grants(), work));
  }
  streams_.attach(*attempt_);
  attempt_->observe(attempt_observer());
  launched_under_ = session_->identity();
  narrowings_at_launch_ = session_->narrowings();
  network_->processes_started();
  network_->follow_policy();
  attempt_->send(plan.order);
}

void Run::prepare_spare() const {
  context_.loop.post([&context = context_, session = session_] {
    if (context.sessions.is_open(*session)) context.spares.prepare(*session);
  });
}

void Run::follow_policy(std::function<void(bool)> then) {
  const bool has_processes = attempt_ && !attempt_->is_gone();
  if (attempt_ && !spec_.is_outside && (!has_processes || limits_.follow(session_->policy().limits))) {
    network_->follow_policy();
    return attempt_->confine(session_->confine_order(approvals_.once_grants()), std::move(then));
  }
  // What runs outside cannot be narrowed, so it ends if it would no longer be let out.
  const bool stays = !has_processes || (spec_.is_outside && admission_.still_holds());
  if (!stays) cancel();
  if (then) stays ? then(true) : when_gone([then] { then(false); });
}

void Run::next_step(bool is_idle, Callback then) {
  // Each may take the place of an older one in the store.
  constexpr int most_steps = 2000;
  if (++undo_steps_ > most_steps || !attempt_ || attempt_->is_gone()) return then();
  approvals_.forget_refusals();
  auto order =
      disk_watch_ ? context_.undo.order_for(*session_, context_.ledger.new_id('r'), 1, {}) : std::nullopt;
  after_steps_.push_back(std::move(then));
  if (!order) return on_step();
  order->header.part_of = id();
  attempt_->send(order::NextStep{std::move(*order), is_idle});
}

void Run::on_step() {
  if (after_steps_.empty()) return;
  Callback then = std::move(after_steps_.front());
  after_steps_.pop_front();
  context_.undo.grown();
  if (!approvals_.drop_once_grants()) return then();
  follow_policy([then = std::move(then)](bool) { then(); });
}

void Run::keep_time() {
  time_limit_.set_running(machine_.state() == RunMachine::State::running &&
                          !approvals_.waits_for_a_person() && !(inside_ && inside_->waits_for_a_person()));
}

void Run::close_output(Stream stream) {
  // To a program, a terminal that nobody looks at any more has hung up.
  if (streams_.has_terminal()) return signal(SIGHUP);
  if (attempt_) attempt_->close_output(stream);
}

void Run::signal(int number) {
  if (attempt_) attempt_->send(order::Signal{number});
  if (!asks_to_stop(number)) return;
  if (!attempt_) record_.facts.ending = Withheld{number};
  raise(Input::interrupted);
}

void Run::on_refusal(const report::Refused& refused) {
  const std::int64_t ticket = refused.ticket;
  if (ticket == 0 && network_->is_needless(refused.violation)) return;
  const auto settle = protect([this, ticket, violation = refused.violation](const Ruling& ruling) {
    const bool again = ruling.approval == Approval::granted || ruling.approval == Approval::stale;
    if (!again) record_.refused(violation, ruling.approval);
    held_.erase(ticket);
    if (ticket != 0) attempt_->send(order::Release{ticket, again});
  });
  // It was judged under rules that a later order, already on its way, replaces.
  if (ticket != 0 && refused.generation < attempt_->generation()) return settle(Ruling{Approval::stale});
  if (refused.violation.obstacle == Obstacle::fixed) return settle(Ruling{Approval::never});
  if (ticket == 0 || record_.ignores(refused.violation) || is_passed_by_a_walk(refused.violation, spec_.text))
    return settle(Ruling{Approval::not_asked});
  if (const RunApprovals::Ticket asked = approvals_.ask(refused.violation, Moment::in_place, false, settle);
      asked != 0)
    held_[ticket] = asked;
}

void Run::on_ending(const Ending& ending) {
  if (machine_.state() != RunMachine::State::running) return;
  record_.facts.ending = ending;
  limits_.record_hits();
  if (record_.has_to_guess()) record_.guess_refusals(policy());
  const auto* exited = std::get_if<report::Exited>(&ending);
  if (exited == nullptr || exited->left_running == 0) approvals_.withdraw_all(Withdrawal::run_ended);
  const bool failed =
      exited != nullptr ? exited->wait_status != 0 : std::holds_alternative<report::NotStarted>(ending);
  if (failed) network_->secrets().explain_failure();
  raise(failed ? Input::failed : Input::succeeded);
}

void Run::on_gone() {
  if (has_returned()) limits_.record_hits();
  network_->processes_gone();
  if (inside_) inside_->close();
  approvals_.withdraw_in_place();
  raise(Input::released);
}

void Run::ask_after_failure() {
  ViolationLog& violations = record_.facts.violations;
  Violation* violation = violations.first_unasked();
  if (violation == nullptr || only_walks(violations.listed(true), spec_.text) ||
      !futility_of(*session_, *violation).empty())
    return raise(Input::retry_refused);
  if (!refusal_of(session_->policy(),
                  narrowest_permission(name_of(violation->kind), violation->operation, violation->target))) {
    violation->approval = Approval::granted;
    return raise(Input::retry_refused);
  }
  const auto ruled = protect([this](const Ruling& ruling) {
    if (ruling.approval == Approval::stale && !machine_.cause()) return ask_after_failure();
    // A once grant ends with the run, so without a retry it has allowed nothing.
    record_.answer_unasked(ruling.once && !ruling.retry ? Approval::withdrawn : ruling.approval,
                           ruling.decider);
    retry_ruling_ = ruling;
    raise(ruling.approval == Approval::granted && ruling.retry && may_retry() ? Input::retry_allowed
                                                                              : Input::retry_refused);
  });
  // What the command has read of its input is gone.
  const bool can_retry = streams_.input_consumed() == 0;
  approvals_.ask(*violation, Moment::after_failure, can_retry, ruled,
                 launched_under_ == session_->identity());
}

bool Run::may_retry() {
  if (retry_ruling_.policy == session_->identity()) return true;
  approvals_.record_stale(retry_ruling_);
  record_.facts.retry_given_up = true;
  return false;
}

void Run::prepare_retry() {
  if (machine_.state() != RunMachine::State::retrying) return;
  if (auto* exited = std::get_if<report::Exited>(&record_.facts.ending)) exited->left_running = 0;
  raise(machine_.cause() || may_retry() ? Input::admitted : Input::retry_refused);
}

void Run::publish() {
  RunFacts& facts = record_.facts;
  facts.cause = machine_.cause();
  facts.input_consumed = streams_.input_consumed();
  if (auto* withheld = std::get_if<Withheld>(&facts.ending);
      withheld != nullptr && facts.cause && withheld->signal == 0)
    withheld->signal = SIGTERM;
  network_->record_traffic();
  record_.remark(staged_->remark(id()));
  record_.remark(printable(context_.ledger.problem()));
  record_.finish();
  on_client_close_.reset();
  // A job has no share in what was granted for the run.
  if (approvals_.drop_once_grants()) follow_policy();
  if (attempt_) attempt_->resume_output();
  spare_timer_.stop();
  prepare_spare();
  if (!result_file_) return store();
  context_.loop.offload([this] { result_file_->write(record_.result().value()); },
                        protect([self = shared_from_this()](const std::exception_ptr& failure) {
                          if (failure) log_error(self->id() + ": " + message_of(failure));
                          self->store();
                        }));
}

/// Whoever waits for a run in the background finds its result file, and its entry survives a crash.
void Run::store() {
  record_.store();
  if (record_.result().value().undo > Undoable::unchanged) context_.undo.grown();
  const Callback published = protect([self = shared_from_this()] {
    self->job_->set_result(self->record_.result().value());
    self->raise(Input::published);
  });
  spec_.request.background ? context_.ledger.when_written(published) : published();
}

void Run::leave() {
  protect([this] {
    admission_.record_opinion();
    network_->record_traffic();
    if (job_->is_detached()) record_.job_ended();
    if (record_.left_running()) context_.undo.grown();
  })();
  session_->touch();
  for (const Callback& action : std::exchange(when_gone_, {})) action();
}

}  // namespace sbx
