#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "policy/names.hpp"
#include "protocol/messages/violation_json.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

enum class Moment : std::uint8_t { in_place, after_failure, before_run };
enum class Choice : std::uint8_t { deny, once, session, always };

template <>
struct Names<Moment> {
  static constexpr std::array list{"in-place", "after-failure", "before-run"};
};
template <>
struct Names<Choice> {
  static constexpr std::array list{"deny", "once", "session", "always"};
};

/// What an approver or a reviewer is asked.
struct Question {
  std::string id;
  std::string session;
  std::string workspace;
  std::string policy;  ///< The identity under which it arose.
  Moment when = Moment::in_place;
  std::string kind;  ///< A violation's, or `profile`.
  std::string operation;
  std::string target;
  std::string grant;  ///< Exactly what a yes gives.
  std::string rule;
  bool guarded = false;  ///< It concerns credentials, code that runs later or a device.
  std::vector<Choice> choices;
  bool retry = false;  ///< Whether the answer may ask for a second attempt.
  std::string run;
  std::string command;
  std::string program;
  std::string reason;        ///< The agent's own words, when it asks ahead.
  std::string directory{};   ///< Where the command would run, in a question about one.
  bool unsandboxed = false;  ///< Whether it would leave the sandbox.
  /// In a question on staged changes: the files that a yes installs, and how they would change.
  std::vector<std::string> paths{};
  std::string diff{};

  bool operator==(const Question&) const = default;
};

struct Answer {
  std::string id;
  Choice choice = Choice::deny;
  bool retry = false;
  // Both need a question that offers `always`.
  bool everywhere = false;  ///< With `always`: in every project.
  bool silent = false;      ///< With `deny`: never ask this again in this project.
};

/// What a yes gives, in words.
std::string describe_grant(const Question& question);
/// Why a guarded question needs care.
std::string describe_danger(const Question& question);

json::object to_json(const Question& question);
Question read_question(const Fields& fields);
json::object to_json(const Answer& answer);
Answer read_answer(const Fields& fields);

}  // namespace sbx
