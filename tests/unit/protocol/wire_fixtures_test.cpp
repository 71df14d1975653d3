// The fixtures are conversations with the daemon. A failure here means that existing clients would break.

#include <set>

#include "policy/text.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/messages/question.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/messages/run_request.hpp"
#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/methods.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/project_file.hpp"

namespace sbx {
namespace {

std::vector<std::string> stored_lines() {
  std::vector<std::string> lines;
  for (const DirectoryEntry& file : list_directory(AT_FDCWD, project_path("fixtures/wire"))) {
    for (const std::string& line : split(project_file("fixtures/wire/" + file.name), '\n')) {
      if (!line.empty()) lines.push_back(line + '\n');
    }
  }
  return lines;
}

std::string line_of(const Message& message) {
  if (message.error) return error_line(message.id, *message.error);
  if (message.method.empty()) return result_line(message.id, message.body);
  if (message.id.is_null()) return notification_line(message.method, message.body);
  return request_line(message.id.as_int64(), message.method, message.body);
}

/// A release may add fields, but what was stored must come out as it went in.
void check_kept(const json::value& stored, const json::value& written) {
  if (stored.is_object()) {
    for (const auto& field : stored.get_object()) {
      CAPTURE(std::string(field.key()));
      REQUIRE(written.as_object().contains(field.key()));
      check_kept(field.value(), written.at(field.key()));
    }
  } else if (stored.is_array()) {
    REQUIRE(written.as_array().size() == stored.get_array().size());
    for (std::size_t i = 0; i < stored.get_array().size(); ++i) check_kept(stored.at(i), written.at(i));
  } else {
    CHECK(json_line(written) == json_line(stored));
  }
}

}  // namespace

TEST_CASE("each stored line is written back byte for byte", "[protocol]") {
  const std::vector<std::string> lines = stored_lines();
  REQUIRE_FALSE(lines.empty());
  for (const std::string& line : lines) CHECK(line_of(parse_message(line)) == line);
}

TEST_CASE("stored requests and results and rules survive their types", "[protocol]") {
  std::set<std::string> seen;
  const auto check = [&](const char* type, const Fields& stored, auto read) {
    check_kept(stored.raw(), to_json(read(stored)));
    seen.insert(type);
  };
  for (const std::string& line : stored_lines()) {
    CAPTURE(line);
    const Message message = parse_message(line);
    const Fields fields = message.fields();
    if (message.method == "run.start" && fields.has("env")) check("request", fields, read_run_request);
    if (fields.has("result")) check("result", fields.object("result"), read_run_result);
    if (fields.has("violation")) check("violation", fields.object("violation"), read_violation);
    for (const Fields& rule : fields.objects("rules")) check("rule", rule, read_file_rule);
    for (const Fields& grant : fields.objects("grants")) check("grant", grant, read_grant);
    if (message.method == "approver.answer") check("answer", fields, read_answer);
    if (message.method == "approval" && fields.text("event") == "ask") {
      json::object question = message.body;
      for (const char* key : {"event", "waiting"}) question.erase(key);
      check("question", Fields(question), read_question);
    }
    if (fields.has("data")) check_kept(message.body.at("data"), encode_bytes(fields.bytes("data")));
  }
  CHECK(seen ==
        std::set<std::string>{"answer", "grant", "question", "request", "result", "rule", "violation"});
}

TEST_CASE("each method has a stored request with fields that it still takes", "[protocol]") {
  const std::vector<std::string> lines = stored_lines();
  for (const Method& method : methods) {
    CAPTURE(std::string(method.name));
    int requests = 0;
    for (const std::string& line : lines) {
      const Message message = parse_message(line);
      if (message.method != method.name) continue;
      CHECK_NOTHROW(message.fields().only(split(method.fields, ' ')));
      ++requests;
    }
    CHECK(requests > 0);
  }
}

}  // namespace sbx
