#include <string>

#include "platform/seatbelt/launch.hpp"
#include "platform/seatbelt/old_bash.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/bash_folder.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/network_account.hpp"

namespace sbx {
namespace {

TEST_CASE("a here-document that Apple's bash cannot parse becomes the text that it stands for",
          "[seatbelt]") {
  const BashFolder folder;
  REQUIRE(folder.link("cat"));
  for (const std::string body : {"it's done\n", "\n1) `a` $(b) \"c\" \\\n\n\n", "'; echo ran >&9; '\n", ""}) {
    for (const std::string start : {"\"$(cat <<'EOF'\n", "--body=\"$(cat << \"EOF\"\n"}) {
      const std::string word = std::string(start).append(body).append("EOF\n  )\"");
      const std::string command =
          std::string("true && printf '<%s>' ").append(word).append(" ").append(word).append(" >&9");
      CAPTURE(command);
      const std::string rewritten =
          seatbelt::adapted({{"bash", "-c", "--", command}, {}, "/"}, {}, {1, 2}).words[3];
      CHECK(rewritten != Holding{"<<"});
      CHECK(folder.run(rewritten) == folder.run(command));
      CHECK(folder.run(rewritten).ends_with('>'));
    }
  }
}

TEST_CASE("what only looks like such a here-document stays as it is", "[seatbelt]") {
  for (const char* command :
       {"echo \"$(cat <<EOF\n$x\nEOF\n)\"", "echo \"$(cat <<'EOF'\na\nEOF\nrm x\n)\"",
        "echo \"$(cat <<'EOF' | tr a b\na\nEOF\n)\"", "cat <<'X'\necho \"$(cat <<'EOF'\na\nEOF\n)\"\nX",
        "cat() { :; }; echo \"$(cat <<'EOF'\na\nEOF\n)\"", "echo \"$(cat <<'EOF'\na"})
    CHECK(seatbelt::without_quoted_documents(command) == command);
}

TEST_CASE_METHOD(NetworkAccount, "on a Mac each program is told the run's own proxy", "[seatbelt]") {
  const Environment given{{"https_proxy", "http://127.0.0.1:1018"}, {"JAVA_TOOL_OPTIONS", "-Xmx1g"}};
  const auto under = [&](const Environment& environment, const std::string& members) {
    return seatbelt::adapted({{"true"}, environment, "/"}, {.files = {}, .network = network(members)},
                             {50001, 50002})
        .environment;
  };
  const Environment told = under(given, "");
  CHECK(told.at("https_proxy") == "http://127.0.0.1:50001");
  CHECK(told.at("SBX_ACTION_PORT") == "50002");
  CHECK(told.at("NODE_USE_ENV_PROXY") == "1");
  CHECK(told.at("GIT_SSH_COMMAND") == Holding{"127.0.0.1:50001"});
  CHECK(told.at("JAVA_TOOL_OPTIONS").starts_with("-Xmx1g -Djava.net.preferIPv4Stack=true"));
  CHECK(told.at("JAVA_TOOL_OPTIONS") == Holding{"-Dhttps.proxyPort=50001"});
  CHECK(under({{"GIT_SSH_COMMAND", "mine"}}, "").at("GIT_SSH_COMMAND") == "mine");
  CHECK(under(given, R"("mode": "open")").at("JAVA_TOOL_OPTIONS") == "-Xmx1g");
}

}  // namespace
}  // namespace sbx
