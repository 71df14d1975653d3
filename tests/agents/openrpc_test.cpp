// protocol/openrpc.json against the method table, the recorded conversations and the daemon.

#include <set>

#include "policy/text.hpp"
#include "protocol/rpc/methods.hpp"
#include "protocol/rpc/rpc_error.hpp"
#include "tests/agents/script_report.hpp"

namespace sbx::test {
namespace {

using Signature = std::set<std::string>;

Json description() { return Json(read_file(stage().tools + "/tree/protocol/openrpc.json")); }

Signature parameters_of(const Json& method) {
  const Json shared = description()["components"]["contentDescriptors"];
  Signature names;
  for (const Json& given : method["params"].items()) {
    const Json parameter = given.has("$ref") ? shared[split(given["$ref"].text(), '/').back()] : given;
    names.insert(parameter["name"].text());
  }
  return names;
}

Words texts_of(const Json& list) {
  Words texts;
  for (const Json& item : list.items()) texts.push_back(item.text());
  return texts;
}

}  // namespace

TEST_CASE("OpenRPC has the table's methods with their parameters and sockets", "[openrpc]") {
  std::vector<Json> described = description()["methods"].items();
  std::erase_if(described, [](const Json& method) { return method["x-socket"].text() == "actions"; });
  REQUIRE(described.size() == methods.size());
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const Method& method = methods.at(i);
    CAPTURE(method.name);
    const Words fields = split(method.fields, ' ');
    Signature expected(fields.begin(), fields.end());
    expected.erase("");
    CHECK(described[i]["name"].text() == method.name);
    CHECK(described[i]["x-socket"].text() == name_of(method.least));
    CHECK(parameters_of(described[i]) == expected);
  }
}

TEST_CASE("OpenRPC has the version and every capability and error", "[openrpc]") {
  const Json schemas = description()["components"]["schemas"];
  CHECK(description()["info"]["version"].text() == std::to_string(protocol_version));
  CHECK(texts_of(schemas["Capability"]["examples"]) == Words(capabilities.begin(), capabilities.end()));
  Words faults(Names<Fault>::list.begin(), Names<Fault>::list.end());
  std::erase(faults, name_of(Fault::disconnected));
  CHECK(texts_of(schemas["Error"]["properties"]["data"]["properties"]["name"]["enum"]) == faults);
}

TEST_CASE("OpenRPC fits its meta-schema and the fixtures and the TypeScript types", "[openrpc]") {
  Sandbox box;
  if (!use_node(box)) return;
  check_script(box, "$TREE/tests/agents/scripts/openrpc/documents.js");
}

TEST_CASE("OpenRPC fits what the daemon sends", "[openrpc]") {
  Sandbox box;
  if (!use_node(box)) return;
  box.daemon();
  box.prepare(R"(node "$TREE/tests/agents/scripts/openrpc/live.js")");
}

TEST_CASE("the Python example runs a confined command", "[openrpc]") {
  Sandbox box;
  const std::string client = "python3 -IS " + stage().tools + "/tree/docs/examples/client.py ";
  box.daemon();
  const Finished allowed =
      box.bare(client + R"(sh -c 'touch a; printf %s "$0"; echo e >&2; exit 3' $'\xff')");
  CHECK(allowed.status == 3);
  CHECK(allowed.out == "\xff");
  CHECK(allowed.err == "e\n");
  CHECK(exists(box.workspace + "/a"));
  const Finished refused = box.bare(client + R"(touch "$OUTSIDE/a")");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, mentions("sbxctl allow write"));
  CHECK_FALSE(exists(box.outside + "/a"));
  CHECK_THAT(box.bare(client).err, mentions("must name a program"));
  CHECK_THAT(box.bare("chmod 750 " + box.runtime + "; " + client + "true").err, mentions("closed to others"));
  box.prepare("chmod 700 " + box.runtime);
}

}  // namespace sbx::test
