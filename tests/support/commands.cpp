#include "tests/support/commands.hpp"

namespace sbx::test {

std::string commands_policy(const std::string& keys) { return R"({"commands": {)" + keys + "}}"; }

Words open_with_commands(Sandbox& box, const std::string& keys) {
  return open_session(box, "app", box.policy(commands_policy(keys)));
}

std::string advisor(Sandbox& box, const std::string& name, const std::string& text) {
  write_file(box.home + "/" + name, "#!/bin/sh\ncat > ~/" + name + ".asked\n" + text + "\n");
  box.prepare("chmod +x ~/" + name);
  return "[" + to_wire(box.home + "/" + name) + "]";
}

std::string start_params(const Sandbox& box, const std::string& fields) {
  return R"({"session":"app","env":["PATH=/usr/bin:/bin"],"cwd":)" + to_wire(box.workspace) + "," + fields +
         "}";
}

void check_withheld(const Finished& ran, const std::string& approval, const std::string& text) {
  CAPTURE(ran.out, ran.err);
  REQUIRE(ran.outcome() == "refused");
  CHECK(ran.status == 126);
  CHECK(ran.verdict() == "denied");
  CHECK(ran.result["attempts"].integer() == 0);
  CHECK(ran.result["confined"].flag());
  CHECK(approvals(ran) == Words{approval});
  CHECK_THAT(ran.err, mentions("Nothing was run") && mentions(text));
}

}  // namespace sbx::test
