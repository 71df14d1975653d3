#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "platform/linux/call/connect_redirector.hpp"
#include "platform/linux/call/kept_sockets.hpp"
#include "platform/linux/call/protection_state.hpp"
#include "platform/linux/call/terminals.hpp"
#include "platform/linux/call/thread_folders.hpp"
#include "platform/linux/kernel/claims.hpp"
#include "platform/linux/kernel/landlock_ruleset.hpp"
#include "platform/linux/undo/undo_recorder.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// The rules under which one trapped call is judged.
struct Judgement {
  /// Its file rules pass over redaction, so whatever could reveal a file asks them whether they redact it.
  Confinement confinement;
  /// Whether a read may continue into the kernel. If not, the gate performs every read itself.
  bool ruleset_is_exact;
  std::int64_t generation = 1;
};

/// What the threads of one run's gate share.
class GateState {
 public:
  /// Holds a call while the daemon connects, and returns its answer; nothing if none came.
  using Dialler = std::function<std::optional<order::Release>(Call&, const Destination&, bool blocks)>;

  GateState(const Confinement& confinement, LandlockRuleset built, const order::Launch& launch,
            Dialler dialler, Staging::Judge judge);

  [[nodiscard]] std::shared_ptr<const Judgement> judgement() const;
  /// Returns once no change that was judged under the old rules is still under way.
  /// False if the run has sockets that the new rules would not have given it, or unwatched reads.
  bool confine(const Confinement& confinement);

  /// Whether the process or thread descends from this warden.
  [[nodiscard]] static bool is_in_run(pid_t id);
  /// Whether it descends from one of the session's wardens. No warden does.
  [[nodiscard]] bool is_in_session(pid_t id) const;

  const LandlockRuleset ruleset;
  Claims claims;
  Terminals terminals;
  KeptSockets sockets;
  UndoRecorder undo;
  ProtectionState protection;
  const unsigned first_umask;
  /// Counted from the first that has set another value.
  std::atomic<std::uint64_t> umask_calls = 0;
  ThreadFolders thread_folders;
  const Dialler dial;
  ConnectRedirector redirector;
  /// What the gate cannot take back: a server on the machine's own network, and a socket that does not
  /// pass the proxy.
  std::atomic<bool> used_open_network = false;
  std::atomic<bool> went_direct = false;

 private:
  friend class TreeLock;
  std::mutex change_mutex_;
  std::string last_zone_ = "/";  ///< Of that lock. The next change is likely to be there too.
  mutable std::mutex judgement_mutex_;
  std::shared_ptr<const Judgement> judgement_;
  std::shared_ptr<const Judgement> first_judgement_ = judgement_;  ///< Under which the ruleset was built.
};

}  // namespace sbx
