// The approval queue and once grants under random events, driven as the daemon drives them. Effects are
// carried out late, so that anything can happen between a decision and its use.

#include <map>
#include <random>
#include <set>

#include "daemon/approvals/once_grants.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/queue_driver.hpp"

namespace sbx {
namespace {

using Tally = std::map<std::string, int>;

void ensure(bool holds, const char* complaint) {
  if (!holds) throw std::logic_error(complaint);
}

class World {
 public:
  World(unsigned seed, Tally& tally) : engine_(seed), tally_(tally) {}

  void step() {
    constexpr std::array events{&World::ask,    &World::ask,           &World::ask,    &World::answer,
                                &World::answer, &World::answer,        &World::settle, &World::settle,
                                &World::review, &World::change_policy, &World::cancel, &World::tick,
                                &World::spawn,  &World::come_or_leave, &World::spawn};
    (this->*events.at(below(events.size())))();
    for (std::size_t count = below(4); count > 0; --count) carry_out_next();
  }

  void finish() {
    queue_.tick(at_second(now_ + 1000));
    drain();
    ensure(waiters_.empty(), "a waiter was never ruled");
    ensure(queue_.size() == 0 && on_screen_.empty(), "a question never ended");
  }

 private:
  struct Run {
    std::vector<std::string> lineage;
    OnceGrants once{};
  };

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::string identity(const std::string& session) { return session + std::to_string(changes_[session]); }
  /// Mostly a recent one, which may well have ended.
  std::string some_question() { return "a" + std::to_string(last_waiter_ - below(4)); }
  std::string identity_for(const std::string& id) {
    const Question* open = queue_.find(id);
    return open != nullptr ? identity(open->session) : "";
  }

  void ask() {
    const std::size_t run = below(runs_.size());
    waiters_[++last_waiter_] = run;
    ApprovalQueue::Asking made = asking("a" + std::to_string(last_waiter_), runs_.at(run).lineage);
    made.question.policy = identity(made.question.session);
    made.question.grant = "/srv/" + std::to_string(below(3));
    made.deadline = at_second(now_ + 2 + static_cast<int>(below(8)));
    made.reviewable = below(4) == 0;
    asked_after_[made.question.id] = changes_[made.question.session];
    if (queue_.ask(made, last_waiter_) != made.question.id) ++tally_["shared"];
  }

  void answer() {
    const std::string id = queue_.shown() != nullptr && below(4) != 0 ? queue_.shown()->id : some_question();
    const Question* open = queue_.find(id);
    const bool is_fresh = open != nullptr && asked_after_.at(id) == changes_[open->session];
    const auto choice = static_cast<Choice>(below(4));
    try {
      queue_.answer(below(3), {id, choice}, identity_for(id));
    } catch (const RpcError& error) {
      ++tally_["error " + std::string(name_of(error.fault()))];
      return;
    }
    ensure(is_fresh, "a stale answer was accepted");
    ensure(choice != Choice::always, "a choice that was not offered was accepted");
    drain();
  }

  void settle() {
    if (std::exchange(unsettled_, false)) queue_.settled();
  }

  void review() {
    const std::string id = some_question();
    queue_.reviewed(id, below(3) != 0, identity_for(id));
  }

  void change_policy() { change(runs_.at(below(runs_.size())).lineage.front()); }

  void change(const std::string& session) {
    ++changes_[session];
    // The check on an answer must hold by itself, also if the queue has not been told.
    if (below(3) != 0) queue_.policy_changed(session, identity(session));
  }

  void cancel() {
    const WaiterId waiter = last_waiter_ - below(4);
    if (waiters_.erase(waiter) == 0) return;
    left_.insert(waiter);
    queue_.leave(waiter, Withdrawal::cancelled);
  }

  void tick() { queue_.tick(at_second(++now_)); }

  void come_or_leave() {
    const ApproverId approver = below(3);
    if (below(3) == 0) return queue_.detach(approver);
    queue_.attach(approver, approver == 2 ? std::optional<std::string>("app") : std::nullopt);
  }

  void spawn() {
    const Run& run = runs_.at(below(runs_.size()));
    const std::string& session = run.lineage.front();
    for (const Grant& grant : run.once.in_force(identity(session))) {
      ensure(grant.owner == session, "a grant is in force in another session");
      ensure(asked_after_.at(grant.id) == changes_[session], "a stale grant is in force");
      ++tally_["spawned with a grant"];
    }
  }

  bool carry_out_next() {
    const auto effect = queue_.take_effect();
    if (effect) std::visit([this](const auto& one) { this->carry_out(one); }, *effect);
    return effect.has_value();
  }

  void drain() {
    for (bool more = true; more;) more = carry_out_next();
  }

  void carry_out(const ApprovalQueue::Review&) { ++tally_["reviews"]; }

  void carry_out(const ApprovalQueue::Show& show) {
    ensure(on_screen_.empty() || on_screen_ == show.question.id, "two questions are open");
    ensure(!unsettled_, "a question was shown before the last answer was settled");
    ensure(!ended_.contains(show.question.id), "a question was shown after its end");
    ensure(!show.approvers.empty(), "a question was shown to nobody");
    on_screen_ = show.question.id;
  }

  void carry_out(const ApprovalQueue::Withdrawn& withdrawn) {
    ++tally_[std::string(name_of(withdrawn.reason))];
    end(withdrawn.asking.question.id, withdrawn.waiters);
  }

  void carry_out(const ApprovalQueue::Answered& answered) {
    const Question& question = answered.asking.question;
    const bool by_person = answered.decider == Decider::person;
    ensure(by_person ? on_screen_ == question.id : answered.answer.choice == Choice::once,
           "an answer came from one who could not give it");
    unsettled_ = unsettled_ || by_person;
    const Grant grant{
        question.id, Effect::allow, {Right::write, question.grant}, Span::once, question.session, 0, {}};
    for (const std::size_t run : end(question.id, answered.waiters)) {
      if (answered.answer.choice != Choice::once) continue;
      const bool added = runs_.at(run).once.add(grant, question.policy, identity(question.session));
      ++tally_[added ? "granted in time" : "granted too late"];
    }
    if (answered.answer.choice == Choice::session) change(question.session);
  }

  /// Returns the runs that still waited.
  std::vector<std::size_t> end(const std::string& id, const std::vector<WaiterId>& waiters) {
    ensure(ended_.insert(id).second, "a question ended twice");
    if (on_screen_ == id) on_screen_.clear();
    std::vector<std::size_t> runs;
    for (const WaiterId waiter : waiters) {
      if (left_.contains(waiter)) continue;
      ensure(waiters_.contains(waiter), "a waiter was ruled twice");
      runs.push_back(waiters_.extract(waiter).mapped());
    }
    return runs;
  }

  std::mt19937 engine_;
  Tally& tally_;
  ApprovalQueue queue_;
  std::vector<Run> runs_{{{"app"}}, {{"app"}}, {{"helper", "app"}}, {{"lib"}}};
  std::map<std::string, int> changes_;      ///< By session.
  std::map<std::string, int> asked_after_;  ///< By question: how many changes its session had seen.
  std::map<WaiterId, std::size_t> waiters_;
  std::set<WaiterId> left_;
  std::set<std::string> ended_;
  std::string on_screen_;
  WaiterId last_waiter_ = 10;
  int now_ = 0;
  bool unsettled_ = false;
};

}  // namespace

TEST_CASE("no order of events leaves a stale grant or two questions or a lost waiter",
          "[approvals][promise-5]") {
  Tally tally;
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    World world(seed, tally);
    int step = 0;
    try {
      for (; step < 150; ++step) world.step();
      world.finish();
    } catch (const std::logic_error& error) {
      FAIL("seed " << seed << ", step " << step << ": " << error.what());
    }
  }
  // Dice that never reached the hard cases would prove little.
  for (const std::string event :
       {"shared", "reviews", "timed-out", "stale-policy", "cancelled", "no-approver", "granted in time",
        "granted too late", "spawned with a grant", "error stale-policy", "error question-closed",
        "error invalid-choice", "error unknown-question"}) {
    CAPTURE(event);
    CHECK(tally[event] >= 5);
  }
}

}  // namespace sbx
