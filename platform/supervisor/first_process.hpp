#pragma once

#include <functional>
#include <optional>
#include "platform/posix/fd.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// A run's first process, from the fork to its `execve`.
class FirstProcess {
 public:
  /// The new process's ends of its ties to the supervisor. They close on exec.
  struct Ties {
    int reports;
    int orders;
  };
  /// Confines the calling process, and may return a descriptor for the supervisor. Where that takes another
  /// program, it executes that and does not return; the program ends in `resume`.
  using Confiner = std::function<Fd(Ties)>;

  /// Returns once the process is confined, and throws if it could not be. The caller must have one thread.
  explicit FirstProcess(const Confiner& confine = {});
  /// In the new process, once it is confined: waits for the launch, and becomes the command.
  [[noreturn]] static void resume(Ties ties, const Fd& for_supervisor = {});

  /// Tells the process, which has been waiting, what to become.
  void launch(const order::Launch& launch);
  /// Ends a process that was never launched.
  void discard() const;
  [[nodiscard]] bool is_waiting() const;

  [[nodiscard]] pid_t id() const { return id_; }
  /// What the confiner returned.
  Fd take_descriptor() { return std::move(descriptor_); }
  /// Once the process has ended: why its program could not be executed, if so.
  [[nodiscard]] std::optional<report::NotStarted> failure() const;

 private:
  pid_t id_;
  Fd socket_;
  Fd orders_;
  Fd descriptor_;
};

/// `group` is the folder of a cgroup, or empty for none.
void move_into_group(const std::string& group, pid_t process);

}  // namespace sbx
