#pragma once

#include <fcntl.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/linux/call/gate_state.hpp"

namespace sbx {

class TreeLock;

/// How the gate answers a trapped call.
struct Reply {
  enum class Type : std::uint8_t { proceed, result, descriptor };

  Type type = Type::result;
  long result = 0;  ///< Negative for an errno.
  Fd fd{};
  bool close_on_exec = false;

  /// Lets the kernel continue. Only for calls in which nothing in memory can get past the ruleset.
  static Reply proceed() { return {Type::proceed}; }
  static Reply value(long value) { return {Type::result, value}; }
  static Reply error(int error) { return {Type::result, -error}; }
  /// The outcome of a call that the gate has just performed.
  static Reply of(long result) { return result < 0 ? error(errno) : value(result); }
  static Reply inject(Fd fd, bool close_on_exec) {
    return fd ? Reply{Type::descriptor, 0, std::move(fd), close_on_exec} : error(errno);
  }
};

/// Thrown by a handler when the sandbox refuses. A SystemError is the kernel's own error and no violation.
struct Refusal : std::exception {
  explicit Refusal(Violation refused, int with_error = EACCES)
      : violation(std::move(refused)), error(with_error) {}
  Violation violation;
  int error;
};

/// Thrown when the rules have changed under a call, which is then judged afresh.
struct Outdated : std::exception {};

/// The gate asks the daemon, with no lock held, and then judges the call again.
struct NeedsRedaction : std::exception {
  explicit NeedsRedaction(report::Redaction wanted) : request(std::move(wanted)) {}

  report::Redaction request;
};

/// A path argument, with the caller's descriptor from which it starts.
struct Name {
  int directory;
  std::string text;
};

/// One trapped system call, and the way into the thread that made it.
class Call {
 public:
  /// `step_aside` is called before anything that may block, so that another thread receives meanwhile.
  Call(GateState& state, int listener, const seccomp_notif& notification, std::function<void()> step_aside);

  [[nodiscard]] GateState& state() const { return state_; }
  /// The rules in force when this was first asked.
  const Judgement& judgement();
  const FileRules& rules() { return judgement().confinement.files; }
  const NetworkRules& network() { return judgement().confinement.network; }
  /// Notes the use of something that a narrower policy could not take back, unless that has come meanwhile.
  void commit(std::atomic<bool>& use);

  [[nodiscard]] std::uint64_t argument(unsigned index) const;
  /// The kernel ignores the upper half of a register that holds an `int`, and so must we.
  [[nodiscard]] int integer(unsigned index) const { return static_cast<int>(argument(index)); }
  [[nodiscard]] mode_t mode(unsigned index) const { return static_cast<std::uint16_t>(argument(index)); }
  /// A path from the working directory.
  [[nodiscard]] Name name(unsigned index) const;
  /// A descriptor and the path after it.
  [[nodiscard]] Name name_at(unsigned index) const;

  [[nodiscard]] std::string read_string(std::uint64_t address) const;
  [[nodiscard]] std::string read_bytes(std::uint64_t address, std::size_t size) const;
  template <typename Value>
  [[nodiscard]] Value read(std::uint64_t address) const {
    Value value{};
    copy_from(address, &value, sizeof value);
    return value;
  }
  void write(std::uint64_t address, const void* data, std::size_t size) const;

  [[nodiscard]] pid_t thread() const { return static_cast<pid_t>(notification_.pid); }
  [[nodiscard]] pid_t process() const;
  [[nodiscard]] std::string program() const;
  /// Returns what `look` returns for the caller's folder in /proc, which is negative if it fails.
  long in_proc(const std::function<long(ThreadFolder&)>& look) const;
  /// The name there of one of its descriptors, or of its working directory for AT_FDCWD.
  static std::string proc_entry(int fd) { return fd == AT_FDCWD ? "cwd" : "fd/" + std::to_string(fd); }
  /// The caller's own open file behind one of its descriptors.
  [[nodiscard]] Fd duplicate(int fd) const;
  /// Whether this host allows `duplicate`. A container's default filter does not.
  [[nodiscard]] static bool can_duplicate();
  /// Puts a copy of one of the warden's descriptors into the caller, and returns its number there.
  [[nodiscard]] int give(int fd, bool close_on_exec) const;
  /// Gives the warden the caller's umask. Needs the tree lock.
  void adopt_umask() const;

  [[nodiscard]] bool is_waiting() const;
  /// Throws unless the caller still waits: its id may be another process's by now. It comes after
  /// the last look at the caller and before any effect.
  void confirm() const;
  void keep_until_answered(std::shared_ptr<void> object) { kept_.push_back(std::move(object)); }

  void step_aside() const { step_aside_(); }
  /// Repeats a call that may block until it ends, or the caller has died or has a signal to handle.
  long block_on(const std::function<long()>& blocking_call) const;

  /// Refuses the call itself, as a violation of kind `system`.
  [[noreturn]] static void refuse(std::string target, Reason rule, int error = EPERM);

  bool needs_exclusive_lock = false;
  std::vector<std::string> lock_zones;  ///< Empty until a guess has been wrong.
  TreeLock* tree_lock = nullptr;        ///< While the handler holds one.
  std::vector<std::pair<report::Redaction, order::Release>> redactions;

 private:
  void copy_from(std::uint64_t address, void* data, std::size_t size) const;
  [[nodiscard]] std::string status() const;
  [[nodiscard]] bool has_one_thread() const;

  GateState& state_;
  int listener_;
  const seccomp_notif& notification_;
  std::function<void()> step_aside_;
  std::shared_ptr<const Judgement> judgement_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace sbx
