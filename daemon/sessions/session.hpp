#pragma once

#include <deque>
#include <memory>
#include <string>

#include "daemon/loop/countdown.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/secrets/vault.hpp"
#include "daemon/sessions/policy_source.hpp"
#include "platform/backend/backend.hpp"
#include "policy/load/grant.hpp"

namespace sbx {

/// One workspace, one policy, and what its runs share.
class Session {
 public:
  /// What a run is known to do.
  enum class Work : std::uint8_t { any, job, search };

  /// `rebuild` must follow either constructor.
  Session(std::string name, bool implicit, PolicySource source, LoadedPolicy loaded, Backend& backend);
  /// A child has its parent's workspace, temporary directory, policy and grants, under its own denials.
  Session(std::string name, std::shared_ptr<Session> parent, SessionOptions options, LoadedPolicy narrowing);

  [[nodiscard]] const std::string& name() const { return lineage_.front(); }
  /// Its name and its ancestors', the root last.
  [[nodiscard]] const std::vector<std::string>& lineage() const { return lineage_; }
  [[nodiscard]] const std::shared_ptr<Session>& parent() const { return parent_; }
  /// Whether it was opened by a run without a name, and so is closed when it has long been idle.
  [[nodiscard]] bool is_implicit() const { return implicit_; }
  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] const PolicySource& source() const { return base_->source; }
  /// The policy as its files give it, without grants.
  [[nodiscard]] const LoadedPolicy& loaded() const { return base_->loaded; }
  /// The policy in force.
  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// New after every change of the policy, and never the same in two sessions or two lives of the daemon.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// How many changes of its policy may have taken something away.
  [[nodiscard]] std::uint64_t narrowings() const { return narrowings_; }
  /// The order that puts a supervisor under the policy and a run's own grants.
  [[nodiscard]] std::string confine_order(const std::vector<Grant>& once, Work work = Work::any) const;
  /// For the user's own programs: the environment with which the session was opened, without what names a
  /// place that its commands, or those of its family, could write at any time since.
  [[nodiscard]] Environment outside_environment() const;
  /// A run has this grant for itself.
  void note_once_grants(const std::vector<Grant>& once) const;
  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] SessionSandbox& sandbox() const { return *sandbox_; }
  /// Whether a policy file has changed since it was read.
  [[nodiscard]] bool is_outdated() const { return source().stamp(loaded().policy) != loaded().stamp; }
  /// Whether the same documents would give other rules now. It runs before every command, so it looks for new
  /// secrets only nearby.
  [[nodiscard]] bool has_drifted() const;
  /// A wider search is due once a minute, and after a pause in which the user could have saved a secret.
  [[nodiscard]] bool is_search_due() const { return Clock::now() >= base_->next_search; }
  void note_search() const { base_->next_search = Clock::now() + between_searches; }
  [[nodiscard]] Vault& vault() const;
  /// The policy that these grants would give it.
  [[nodiscard]] Policy policy_with(const std::vector<Grant>& grants) const;

  void replace_base(PolicySource source, LoadedPolicy loaded) {
    base_->source = std::move(source);
    base_->loaded = std::move(loaded);
    note_search();
    base_->search = SecretSearch(SecretSearch::near);
  }
  /// Resolves its own denials again if their file or a link on the way to one has changed, and returns
  /// whether so.
  bool relink_narrowing();
  /// Puts the base and these grants in force, under a new identity.
  void rebuild(const std::vector<Grant>& grants);

  /// Also keeps its ancestors from counting as idle.
  void touch();
  [[nodiscard]] Clock::time_point last_used() const { return last_used_; }

 private:
  static constexpr std::chrono::minutes between_searches{1};

  struct Base {
    PolicySource source;
    LoadedPolicy loaded;
    Environment outside = source.environment();
    SecretSearch search{SecretSearch::near};
    Clock::time_point next_search = Clock::now() + between_searches;
    std::optional<Vault> vault{};
  };

  void distrust(const Policy& policy) const;

  std::vector<std::string> lineage_;
  std::shared_ptr<Session> parent_;
  bool implicit_ = false;
  SessionOptions options_;
  std::shared_ptr<Base> base_;
  LoadedPolicy narrowing_;
  Policy policy_;
  std::string identity_;
  std::string confine_order_;
  Backend& backend_;
  std::unique_ptr<SessionSandbox> sandbox_;
  std::uint64_t narrowings_ = 0;
  Clock::time_point last_used_ = Clock::now();
};

struct ChangeOutcome {
  std::exception_ptr failure;             ///< If so, nothing has changed.
  std::string identity{};                 ///< Of the first session that was changed, just after the change.
  std::vector<std::string> ended_runs{};  ///< Those that could not be put under the new policy.
};
using Changed = std::function<void(const ChangeOutcome&)>;

/// A part of the daemon that keeps something for each session. One that takes time adds a step to `done`.
class SessionObserver {
 public:
  SessionObserver() = default;
  SessionObserver(const SessionObserver&) = delete;
  SessionObserver& operator=(const SessionObserver&) = delete;
  virtual ~SessionObserver() = default;

  virtual void policy_changed(const Session&, const std::shared_ptr<ChangeOutcome>&,
                              const Countdown& /*done*/) {}
  /// A session is closing, also when it only ends with the daemon.
  virtual void closing(const Session&, const Countdown& /*done*/) {}
  /// Whether it must not be closed as idle.
  [[nodiscard]] virtual bool is_using(const Session&) const { return false; }
};

}  // namespace sbx
