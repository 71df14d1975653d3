#include "platform/seatbelt/log_entry.hpp"

#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/network_account.hpp"

namespace sbx {
namespace {

using seatbelt::read_log_entry;

std::string logged(const std::string& message, int process = 0) {
  return json_line(json::object{{"processID", process}, {"eventMessage", message}});
}

struct Log : NetworkAccount {
  std::optional<Violation> judge(const std::string& act) {
    const Policy policy = without_gate(resolve());
    const auto entry = read_log_entry(logged("Sandbox: tool(7) deny(1) " + act + "\nsbx-tag"));
    return seatbelt::violation_of(entry.value(), {policy.files, policy.network});
  }
};

TEST_CASE("a line of the system's log gives who was refused what", "[seatbelt]") {
  const auto entry = read_log_entry(
      logged("3 duplicate reports for Sandbox: My (App)(42) deny(1) file-read-data /a b\nsbx-tag"));
  REQUIRE(entry);
  CHECK(entry->tag == "sbx-tag");
  CHECK(entry->program == "My (App)");
  CHECK(entry->pid == 42);
  CHECK(entry->operation == "file-read-data");
  CHECK(entry->target == "/a b");
  CHECK(entry->count == 3);
}

TEST_CASE("only the kernel's refusals count, under the tag that ends them", "[seatbelt]") {
  const std::string refusal = "Sandbox: cat(1) deny(1) file-read-data /a";
  CHECK(read_log_entry(logged(refusal + "\nsbx-theirs\nsbx-mine")).value().tag == "sbx-mine");
  for (const std::string& line :
       {logged(refusal + "\nsbx-tag", 501), logged(refusal),
        logged("Sandbox: cat(1) allow file-read-data /a\nsbx-tag"), logged("other " + refusal + "\nsbx-tag"),
        logged("\n"), logged(refusal + "\nsbx-tag").substr(0, 50), std::string("Filtering the log data"),
        std::string(R"({"eventMessage": 1, "processID": 0})")}) {
    CAPTURE(line);
    CHECK_FALSE(read_log_entry(line));
  }
}

TEST_CASE_METHOD(Log, "a logged refusal of a file is judged again", "[seatbelt]") {
  const Violation read = judge("file-read-data /home/u/.ssh/id").value();
  CHECK(read.operation == "read");
  CHECK(read.obstacle == Obstacle::guard);
  CHECK(read.evidence == Evidence::log);
  CHECK(read.program == "tool");
  CHECK(judge("file-write-create /home/u/a\nb").value().target == "/home/u/a\nb");
  CHECK(judge("file-write-create /home/u/a").value().obstacle == Obstacle::no_rule);
  const Violation way = judge("file-write-unlink /home/u/app/.git").value();
  CHECK(way.operation == "delete");
  CHECK(way.obstacle == Obstacle::fixed);
  CHECK(way.rule.starts_with("on the way to denyWrite /home/u/app/.git/"));
  CHECK_FALSE(judge("file-write-create /home/u/app/../a"));
}

TEST_CASE_METHOD(Log, "logged refusals of services and connections are violations", "[seatbelt]") {
  CHECK(judge("mach-lookup com.apple.pasteboard.1").value().kind == Kind::service);
  CHECK_FALSE(judge("mach-lookup com.*"));
  CHECK(judge("network-outbound /run/docker.sock").value().obstacle == Obstacle::guard);
  CHECK(judge("network-outbound /run/user/1/sbx/socket").value().obstacle == Obstacle::fixed);
  CHECK(judge("network-outbound 127.0.0.1:3000").value().obstacle == Obstacle::no_rule);
  CHECK(judge("network-outbound remote:*:3000").value().rule.ends_with("allow localhost:3000"));
  CHECK(judge("network-bind local:*:3000").value().target == "localhost:3000");
  CHECK(judge("network-bind local:*:0").value().rule.find("localhost allowed") != std::string::npos);
  CHECK(judge("mach-lookup com.apple.SecurityServer").value().kind == Kind::service);
  CHECK(judge("forbidden-sandbox-reinit").value().kind == Kind::system);
}

TEST_CASE_METHOD(Log, "what only some programs do without is told after a failure", "[seatbelt]") {
  const auto waits = [](const std::string& act) {
    return seatbelt::matters_only_on_failure(
        read_log_entry(logged("Sandbox: a(7) deny(1) " + act + "\nsbx-tag")).value());
  };
  for (const char* act :
       {"network-outbound /private/var/run/mDNSResponder", "mach-lookup com.apple.dnssd.service",
        "file-clone /home/u/a", "forbidden-link-priv<file-write*> /a /b"}) {
    CAPTURE(act);
    CHECK(judge(act).value().obstacle == Obstacle::fixed);
    CHECK(waits(act));
  }
  CHECK_FALSE(waits("file-write-create /home/u/a"));
}

TEST_CASE_METHOD(Log, "what everyday programs try on a Mac is no violation", "[seatbelt]") {
  for (const char* act : {"file-write-data /dev/dtracehelper", "mach-lookup com.apple.diagnosticd",
                          "sysctl-read kern.bootargs"}) {
    CAPTURE(act);
    CHECK_FALSE(judge(act));
  }
}

}  // namespace
}  // namespace sbx
