#include "client/authoring/policy_patch.hpp"

#include "policy/load/document.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

Additions one_rule() { return {{"filesystem", {{"allowWrite", {"\"/new\""}}}}}; }

}  // namespace

TEST_CASE("a patch adds to a list without changing a line", "[suggest]") {
  const std::string text =
      "{\n  \"filesystem\": {\n    \"allowWrite\": [ // mine\n      \"/old\"\n    ]\n  }\n}\n";
  CHECK(add_to_policy(text, "p", one_rule()).diff ==
        "--- p\n+++ p\n@@ -1,6 +1,7 @@\n {\n   \"filesystem\": {\n     \"allowWrite\": [ // mine\n"
        "+      \"/new\",\n       \"/old\"\n     ]\n   }\n");
  CHECK(add_to_policy(text, "p", {}).diff.empty());
}

TEST_CASE("a patch finds its place in any layout", "[suggest]") {
  for (const char* text : {"{}", "\xef\xbb\xbf{\r\n}\r\n", "{ // c\r\"version\": 1}",
                           R"({"filesystem":{"allowWrite":[/* ] **/],},})",
                           R"(/* {"filesystem": */ {"file\u0073ystem" /**/ : {"allowRead": []}} // })",
                           R"({"$schema": "filesystem", "ignoreViolations": {"filesystem": ["\"{//"]}})"}) {
    CAPTURE(text);
    const Document document = parse_document(add_to_policy(text, "p", one_rule()).text, "p", Layer::user);
    REQUIRE(document.rules.size() == 1);
    CHECK(document.rules[0].path == "/new");
    CHECK(document.rules[0].access == Access::write);
  }
}

TEST_CASE("a patch is not made for UTF-16", "[suggest]") {
  CHECK(policy_error_of([] { add_to_policy(std::string("{\0}\0", 4), "p", one_rule()); }) ==
        Holding{"save it as UTF-8"});
}

TEST_CASE("dialogs are turned on in any policy that does not mention them", "[client]") {
  for (const std::optional<std::string>& text :
       {std::optional<std::string>(), {"{} // mine"}, {R"({"approvals": {"timeout": 5}})"}}) {
    const PolicyPatch patch = turn_on_dialogs(text, "policy.json");
    CHECK(parse_document(patch.text, "policy.json", Layer::user).approvals.dialog == true);
    CHECK(turn_on_dialogs(patch.text, "policy.json").diff.empty());
  }
  for (const char* text : {R"({"approvals": {"dialog": false}})", "", "{",
                           R"({"network": {"allowedDomains": [], "deniedDomains": []},
                               "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}})"})
    CHECK(turn_on_dialogs(text, "policy.json").diff.empty());
}

}  // namespace sbx
