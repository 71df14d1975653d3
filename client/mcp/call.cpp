#include "client/mcp/call.hpp"

#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

json::object text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

std::string prose_of(const Answer& answer) {
  std::string text = answer.output;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const std::string& line : split(answer.notice, '\n')) {
    if (!line.empty()) text.append("[sbx] ").append(line).append("\n");
  }
  return text;
}

}  // namespace

void Answer::add_notice(const std::string& line) {
  notice += (notice.empty() || notice.ends_with('\n') ? "" : "\n") + line;
}

json::object to_json(Answer answer) {
  answer.facts.erase("notice");
  json::array content;
  if (const std::string prose = prose_of(answer); !prose.empty()) content.push_back(text_block(prose));
  content.push_back(text_block(trim(json_line(answer.facts))));
  answer.facts["text"] = answer.output;
  answer.facts["notice"] = answer.notice;
  return {{"content", std::move(content)},
          {"structuredContent", std::move(answer.facts)},
          {"isError", answer.failed}};
}

Answer answer_of(RunResult result) {
  for (; result.violations.size() > max_violations; result.violations.pop_back())
    result.unlisted_violations += result.violations.back().count;
  return {.facts = sbx::to_json(result), .notice = result.notice, .failed = result.exit_code != 0};
}

Answer answer_of(const std::exception& error) {
  const auto* known = dynamic_cast<const RpcError*>(&error);
  Answer answer{.notice = printable(error.what()), .failed = true};
  answer.facts["error"] = name_of(known != nullptr ? known->fault() : Fault::internal_error);
  return answer;
}

void Call::await(std::string_view method, json::object params, std::function<void(const Fields&)> then) {
  on_message = [id = client.send(method, std::move(params)), then = std::move(then)](const Message& message) {
    if (message.id != id) return;
    if (message.error) throw RpcError(*message.error);
    then(message.fields());
  };
}

void Call::advance() {
  while (!answer) {
    const auto message = client.buffered();
    if (!message) break;
    // A copy, since it may put another in its place.
    const auto take = on_message;
    take(*message);
  }
  if (!answer && Clock::now() >= deadline) on_deadline();
}

}  // namespace sbx::mcp
