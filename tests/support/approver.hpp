#pragma once

#include <string>

#include "tests/support/sandbox.hpp"

namespace sbx::test {

/// The user, at `sbxctl approve --json`. An event other than the one that a call expects throws.
class Approver {
 public:
  /// Returns once it is attached.
  explicit Approver(Sandbox& box, const Words& options = {});

  Json next(const std::string& event);
  Json question() { return next("ask"); }
  /// Returns "answered", or the name of the error.
  std::string answer(const Json& question, const std::string& choice, bool retry = false);
  /// Answers the next question, which must succeed, and returns it.
  Json decide(const std::string& choice, bool retry = false);
  /// Sends any line, and returns the name of the error that it gets.
  std::string fault_of(const std::string& line);
  /// Waits until the question is withdrawn, and returns the reason.
  std::string withdrawal_of(const Json& question);
  /// Whether the daemon has sent nothing that has not been taken. It asks, and so needs no pause.
  bool has_no_news();

  Child process;
};

/// Waits until `sbxctl run` says that the run waits, by when its question is in the queue. Returns the line.
std::string await_waiting(Child& run);
/// The `approval` of each of the run's violations.
Words approvals(const Finished& ran);
/// What `sbxctl log --json FILTERS` prints.
std::vector<Json> ledger(Sandbox& box, const Words& filters = {});
/// One text field of each object.
Words column(const std::vector<Json>& objects, const std::string& key);
/// The grants in force.
std::vector<Json> grants(Sandbox& box);
/// `sbxctl WORDS --json`, which must succeed.
Json administer(Sandbox& box, const Words& words);
/// Opens a session, and returns the options that name it.
Words open_session(Sandbox& box, const std::string& name, const Words& options = {});
/// Ends the daemon as a crash would.
void kill_daemon(Sandbox& box);
void kill_daemon(pid_t daemon);

}  // namespace sbx::test
