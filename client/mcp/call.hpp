#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "client/mcp/served_session.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx::mcp {

using Clock = std::chrono::steady_clock;

/// What a tool tells the model. Hosts show it either the text or the structured content, so each has all.
struct Answer {
  json::object facts{};
  std::string output{};  ///< A command's own, as plain text.
  std::string notice{};  ///< sbx's words.
  bool failed = false;

  void add_notice(const std::string& line);
};

/// The result of `tools/call`.
json::object to_json(Answer answer);
Answer answer_of(RunResult result);
Answer answer_of(const std::exception& error);

/// One call of a tool. It has a connection of its own, so dropping it cancels its run, withdraws its
/// question and ends its wait, and no call depends on the daemon that an earlier one had.
struct Call {
  ServedSession& session;
  Client client;
  Fields arguments;

  std::string turn{};              ///< Of the host's conversation, if it says.
  std::optional<Answer> answer{};  ///< Once there is one, the call is over.
  std::string status{};            ///< What it awaits, for reports of progress.
  std::function<void(const Message&)> on_message{};
  Clock::time_point deadline = Clock::time_point::max();
  std::function<void()> on_deadline{};

  /// Sends a request that may take long, and goes on with its result. Its error fails the call.
  void await(std::string_view method, json::object params, std::function<void(const Fields&)> then);
  /// Handles what has been read from the connection, and the deadline.
  void advance();
};

}  // namespace sbx::mcp
