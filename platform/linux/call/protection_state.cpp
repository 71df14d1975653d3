#include "platform/linux/call/protection_state.hpp"

#include <sys/eventfd.h>

#include <thread>

#include "platform/linux/call/gate_state.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

ProtectionState::ProtectionState(GateState& gate, const Protection& protection, std::string staging_folder,
                                 Staging::Judge judge)
    : provenance(protection.state),
      staging(gate, std::move(staging_folder), std::move(judge)),
      repositories(gate),
      gate_(gate),
      done_(check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

Protector& ProtectionState::protector() {
  const auto now = std::chrono::steady_clock::now();
  if (auto present = gate_.judgement(); present != judgement_) {
    protector_.reset();
    judgement_ = std::move(present);
    names_.emplace(judgement_->confinement.protection);
  }
  if (!protector_ || now - made_at_ > std::chrono::seconds(1)) {
    protector_.emplace(*names_, judgement_->confinement.files, host_disk(), provenance);
    made_at_ = now;
  }
  return *protector_;
}

void ProtectionState::wake() {
  const std::scoped_lock lock(mutex_);
  if (!has_worker_) std::thread([this] { work_for_ever(); }).detach();
  has_worker_ = true;
  if (!std::exchange(is_due_, true) || is_finishing_) woken_.notify_one();
}

bool ProtectionState::work() {
  const bool is_finishing = is_finishing_;
  try {
    if (has_returned_) repositories.defuse_sequences();
    if (is_finishing ? staging.is_busy() : staging.is_due(nullptr)) staging.conclude();
    repositories.close_records(true);
  } catch (const std::exception&) {
    // For want of descriptors or space. What is staged stays so, and an open record trusts nothing.
    if (is_finishing) staging.give_up();
  }
  if (is_finishing && is_finishing_.exchange(false)) ::eventfd_write(done(), 1);
  return staging.is_busy() || repositories.is_busy(has_returned_);
}

void ProtectionState::work_for_ever() {
  // Nothing tells of a file's closing.
  constexpr std::chrono::milliseconds between_looks{20};
  for (std::unique_lock lock(mutex_);;) {
    woken_.wait(lock, [this] { return is_due_; });
    woken_.wait_for(lock, between_looks, [this] { return is_finishing_.load(); });
    is_due_ = false;
    lock.unlock();
    const bool goes_on = work();
    lock.lock();
    is_due_ = is_due_ || goes_on;
  }
}

bool ProtectionState::finish() {
  has_returned_ = true;
  repositories.defuse_sequences();
  repositories.close_records(false);
  if (!staging.has_finished_files()) return true;
  is_finishing_ = true;
  wake();
  return false;
}

}  // namespace sbx
