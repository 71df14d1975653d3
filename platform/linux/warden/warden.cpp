#include "platform/linux/warden/warden.hpp"

#include <malloc.h>
#include <sys/eventfd.h>

#include "platform/linux/gate/gate.hpp"
#include "platform/linux/warden/entry.hpp"
#include "platform/linux/warden/held_calls.hpp"
#include "platform/supervisor/reaper.hpp"

namespace sbx {
namespace {

/// The first process's `execve` is already trapped, so the gate must serve before the launch.
class Warden final : public Enforcer {
 public:
  Warden(DaemonLink& link, const Confinement& confinement, LandlockRuleset ruleset, Fd listener,
         const order::Launch& launch)
      : held_(link),
        state_(confinement, std::move(ruleset), launch,
               [this](Call& call, const Destination& destination, bool blocks) {
                 return held_.dial(call, destination, blocks);
               },
               {[this](report::Staged staged) { return held_.decide(std::move(staged)); },
                [&link](const report::Held& held) { link.send(held); },
                [this](report::Redaction wanted) { return held_.redact(std::move(wanted)); }}),
        gate_(state_, std::move(listener),
              [this](const Violation& violation, Call& call) { return held_.report(violation, call); }) {}

  bool follow(const Confinement& confinement) override { return state_.confine(confinement); }
  void release(const order::Release& release) override {
    if (!state_.redirector.settle(release)) held_.release(release);
  }
  void next_step(const order::NextStep& step) override { state_.undo.next_step(step); }

  /// A held thread handles no signal.
  void stop_holding() override { held_.stop_holding(); }
  bool finish() override { return state_.protection.finish(); }
  [[nodiscard]] std::vector<int> sources() const override { return {state_.protection.done()}; }
  void attend() override {
    eventfd_t ignored = 0;
    ::eventfd_read(state_.protection.done(), &ignored);
  }

  void settle(report::Exited& exited) override {
    state_.undo.seal(exited);
    if (exited.wait_status == 0 || !state_.ruleset.stands_alone()) return;
    if (const std::string changed = state_.ruleset.outdated_by(); !changed.empty()) {
      exited.remarks.push_back(changed +
                               R"( changed around this run. While the policy's observe is "writes", )"
                               "what is new there can be read only from the next run on.");
    }
  }

 private:
  HeldCalls held_;
  GateState state_;
  Gate gate_;
};

class PreparedWarden final : public PreparedSandbox {
 public:
  explicit PreparedWarden(Confinement confinement)
      : confinement_(std::move(confinement)),
        ruleset_(confinement_.files, confinement_.observe, confinement_.takes_marks,
                 confinement_.only_searches),
        first_([this](FirstProcess::Ties) { return enter_confinement(ruleset_); }) {}
  ~PreparedWarden() override { first_.discard(); }

  bool is_current(bool fresh) override {
    return first_.is_waiting() && (fresh || ruleset_.outdated_by().empty());
  }

  void supervise(DaemonLink& link, const order::Launch& launch) override {
    Reaper reaper(link, first_);
    Warden warden(link, confinement_, std::move(ruleset_), first_.take_descriptor(), launch);
    reaper.supervise(launch, warden);
  }

 private:
  Confinement confinement_;
  LandlockRuleset ruleset_;
  FirstProcess first_;
};

}  // namespace

std::unique_ptr<PreparedSandbox> prepare_warden(const Confinement& confinement) {
  drop_privileges();
  // The gate's threads take turns, and a heap of its own would only delay the first call that each serves.
  ::mallopt(M_ARENA_MAX, 1);
  // Built now, while no command waits.
  system_calls();
  return std::make_unique<PreparedWarden>(confinement);
}

}  // namespace sbx
