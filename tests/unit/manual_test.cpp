// The manual against the tables of the code.

#include "daemon/approvals/approval_queue.hpp"
#include "daemon/ledger/store.hpp"
#include "policy/load/profiles.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/methods.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"
#include "tests/unit/support/project_file.hpp"

namespace sbx {
namespace {

void check_named(const std::string& text, std::string_view name) {
  const std::string as_code = "`" + std::string(name) + "`";
  CAPTURE(as_code);
  CHECK(text.find(as_code) != std::string::npos);
}

template <typename... Enums>
void check_values_named(const std::string& text) {
  const auto check_all = [&](const auto& names) {
    for (const char* name : names) check_named(text, name);
  };
  (check_all(Names<Enums>::list), ...);
}

/// Empty if no row of a table begins with the name.
std::string row_of(const std::string& page, std::string_view name) {
  const std::size_t start = page.find("\n| `" + std::string(name) + "` |");
  return start == std::string::npos ? "" : page.substr(start, page.find('\n', start + 1) - start);
}

std::vector<std::string> examples_in(const std::string& page, const std::string& language) {
  const std::string fence = "```" + language + "\n";
  std::vector<std::string> examples;
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    examples.push_back(page.substr(at, page.find("```", at) - at));
  }
  return examples;
}

}  // namespace

TEST_CASE("the protocol page has a row for each method with all its fields", "[docs]") {
  const std::string page = project_file("docs/dev/protocol.md");
  for (const Method& method : methods) {
    const std::string row = row_of(page, method.name);
    CAPTURE(row);
    check_named(row, method.name);
    for (const std::string& field : split(method.fields, ' ')) {
      if (!field.empty()) check_named(row, field);
    }
  }
}

TEST_CASE("the protocol page names each error and capability and field of a result", "[docs]") {
  const std::string page = project_file("docs/dev/protocol.md");
  check_values_named<Fault, Outcome, Verdict, Kind, Evidence, Obstacle, Approval, Stream, Rank, Layer,
                     Undoable>(page);
  for (const char* capability : capabilities) check_named(page, capability);
  RunResult result;
  result.output.emplace();
  const json::object shaped = to_json(result);
  for (const json::object& object : {shaped, shaped.at("output").as_object(), to_json(Violation{})}) {
    for (const auto& field : object) check_named(page, field.key());
  }
}

TEST_CASE("the page on JSON names each field and value", "[docs]") {
  const std::string page = project_file("docs/dev/json.md");
  check_values_named<Moment, Span, EntryType, Withdrawal>(page);
  Question question;
  question.kind = name_of(Kind::command);
  for (const auto& field : to_json(question)) check_named(page, field.key());
}

TEST_CASE("the manual names each profile and each key of a policy", "[docs]") {
  const std::string policy = project_file("docs/policy.md");
  for (const std::string& name : profile_names()) check_named(policy, name);
  for (const std::string& key : policy_keys()) {
    CAPTURE(key);
    CHECK(policy.find(key.substr(key.find('.') + 1)) != std::string::npos);
  }
}

TEST_CASE("the network page names each mode", "[docs]") {
  check_values_named<NetworkMode>(project_file("docs/network.md"));
}

TEST_CASE("the page on commands names each mode and choice", "[docs]") {
  check_values_named<CommandMode, Clearance, Leaving, GuardMode>(project_file("docs/commands.md"));
}

TEST_CASE("the page on commands names each type of an action's value", "[docs]") {
  const std::string page = project_file("docs/commands.md");
  for (const char* type : Names<ValueType>::list)
    check_named(page, type == name_of(ValueType::choice) ? "choices" : type);
}

TEST_CASE_METHOD(FakeAccount, "the examples of policies are valid", "[docs]") {
  setting.environment = {{"SSH_AUTH_SOCK", "/run/agent"}};
  for (const char* program : {"guard", "chat", "reviewer"})
    disk.add_file(std::string("/home/u/.local/bin/") + program);
  const std::string page = GENERATE("docs/guide.md", "docs/policy.md", "docs/network.md", "docs/commands.md");
  const std::vector<std::string> examples = examples_in(project_file(page), "jsonc");
  REQUIRE_FALSE(examples.empty());
  for (const std::string& example : examples) CHECK(resolve(example).warnings.empty());
}

}  // namespace sbx
