#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policy/names.hpp"
#include "protocol/messages/question.hpp"

namespace sbx {

using WaiterId = std::uint64_t;
using ApproverId = std::uint64_t;

/// Why a question ended without an answer.
enum class Withdrawal : std::uint8_t { timed_out, stale_policy, cancelled, run_ended, no_approver, too_many };
enum class Decider : std::uint8_t { person, reviewer };

template <>
struct Names<Withdrawal> {
  static constexpr std::array list{"timed-out", "stale-policy", "cancelled",
                                   "run-ended", "no-approver",  "too-many"};
};

/// The one queue of all sessions' questions, as a state machine without I/O. Each event may leave effects,
/// which the driver takes and carries out in order.
///
///     ask -> (with the reviewer) -> queued -> shown -> answered -> settled
///
/// Before it is answered, a question can be withdrawn from any state. At most one is shown or answered.
class ApprovalQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;
  static constexpr std::size_t max_questions_per_session = 64;

  struct Asking {
    Question question;
    /// Its session and that one's ancestors, the root last. Families take turns.
    std::vector<std::string> lineage;
    Time asked;
    Time deadline;
    bool reviewable = false;
  };

  struct Review {
    Question question;
  };
  struct Show {
    Question question;
    std::vector<ApproverId> approvers;
  };
  /// After a person's answer, nothing is shown until the driver has applied it and called `settled`.
  struct Answered {
    Asking asking;
    Answer answer;
    Decider decider;
    std::vector<WaiterId> waiters;
    std::vector<ApproverId> approvers;  ///< Those who were shown it.
  };
  struct Withdrawn {
    Asking asking;
    Withdrawal reason;
    std::vector<WaiterId> waiters;
    std::vector<ApproverId> approvers;
  };
  using Effect = std::variant<Review, Show, Answered, Withdrawn>;

  /// Returns the question's id, which is an earlier one's if that is equal.
  std::string ask(Asking asking, WaiterId waiter);
  /// A question goes when its last waiter has.
  void leave(WaiterId waiter, Withdrawal reason);
  /// `policy` is the present identity of the question's session. Throws an RpcError, and grants nothing,
  /// if the question is not the one shown to this approver, is stale, or did not offer the choice.
  void answer(ApproverId approver, const Answer& answer, const std::string& policy);
  void settled();
  void reviewed(const std::string& id, bool approved, const std::string& policy);
  /// Withdraws the session's questions that arose under another identity.
  void policy_changed(const std::string& session, const std::string& policy);
  /// An approver with a session sees only that one's questions and its descendants'.
  void attach(ApproverId approver, std::optional<std::string> session);
  void detach(ApproverId approver);
  void tick(Time now);

  std::optional<Effect> take_effect();
  [[nodiscard]] std::optional<Time> next_deadline() const;
  [[nodiscard]] bool has_approver(const std::vector<std::string>& lineage) const {
    return !approvers_for(lineage).empty();
  }
  [[nodiscard]] bool is_full(const std::vector<std::string>& lineage) const;
  /// Null if no such question is open.
  [[nodiscard]] const Question* find(const std::string& id) const;
  /// Null if none is.
  [[nodiscard]] const Question* shown() const;
  /// The open ones, the oldest first.
  [[nodiscard]] std::vector<Question> questions() const;
  [[nodiscard]] std::size_t size() const { return open_.size(); }

 private:
  enum class State : std::uint8_t { with_reviewer, queued, shown };
  struct Open {
    Asking asking;
    State state;
    std::vector<WaiterId> waiters;
  };
  using Position = std::list<Open>::iterator;

  [[nodiscard]] std::vector<ApproverId> approvers_for(const std::vector<std::string>& lineage) const;
  Position position_of(const std::string& id);
  void withdraw(Position open, Withdrawal reason);
  template <typename Test>
  void withdraw_if(Withdrawal reason, Test test);
  void conclude(Position open, const Answer& answer, Decider decider);
  void remember(const std::string& id, bool stale);
  void advance();
  [[noreturn]] void reject_late(const std::string& id) const;

  std::list<Open> open_;
  std::map<ApproverId, std::optional<std::string>> approvers_;
  std::deque<Effect> effects_;
  std::deque<std::pair<std::string, bool>> ended_;  ///< The latest ids, and whether each went stale.
  std::deque<std::string> served_;                  ///< Families, the one that was served last at the back.
  bool settling_ = false;
};

}  // namespace sbx
