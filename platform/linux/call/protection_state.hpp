#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "platform/linux/call/repository_watch.hpp"
#include "platform/linux/call/staging.hpp"
#include "platform/protection/host_provenance.hpp"

namespace sbx {

struct Judgement;

/// What one run's gate keeps about protected files. All but `finish` needs the tree lock.
class ProtectionState {
 public:
  ProtectionState(GateState& gate, const Protection& protection, std::string staging_folder,
                  Staging::Judge judge);

  /// For the rules in force. What it knows of the disk is at most a second old.
  Protector& protector();
  /// A repository has appeared, moved or changed its configuration.
  void forget() { protector_.reset(); }

  /// Has the work that cannot be done at once, such as judging a file that is still open, done later.
  void wake();
  /// The first process, or the last, has ended. Returns whether nothing is left to wait for. If not, `done`
  /// becomes readable when this should be called again.
  bool finish();
  [[nodiscard]] int done() const { return done_.get(); }

  HostProvenance provenance;
  Staging staging;
  RepositoryWatch repositories;

 private:
  [[noreturn]] void work_for_ever();
  /// Returns whether something is left to do.
  bool work();

  GateState& gate_;
  std::shared_ptr<const Judgement> judgement_;
  std::optional<ProtectedNames> names_;
  std::optional<Protector> protector_;
  std::chrono::steady_clock::time_point made_at_;
  Fd done_;
  std::atomic<bool> is_finishing_ = false;
  std::atomic<bool> has_returned_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool has_worker_ = false;
  bool is_due_ = false;
};

}  // namespace sbx
