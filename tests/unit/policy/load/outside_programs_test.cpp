#include "policy/load/outside_programs.hpp"

#include "policy/load/amendment.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct Reviewed : FakeAccount {
  Reviewed() {
    for (const char* file : {"/usr/bin/python3", "/home/u/bin/review", "/home/u/app/review"})
      disk.add_file(file);
  }

  Policy by(const std::string& words, std::string_view option = "{}") {
    return resolve(R"({"approvals": {"reviewer": [)" + words + "]}}", option);
  }
  std::string command(const std::string& words) { return join(by(words).approvals.reviewer.value(), " "); }
  std::string error(const std::string& words) {
    return policy_error_of([&] { by(words); });
  }
};

}  // namespace

TEST_CASE_METHOD(Reviewed, "a reviewer and its files get absolute paths", "[policy]") {
  setting.environment["PATH"] = ".:/home/u/bin";
  CHECK(command(R"("review")") == "/home/u/bin/review");
  CHECK(command(R"("python3", "~/bin/review", "--strict")") ==
        "/usr/bin/python3 /home/u/bin/review --strict");
  CHECK(error(R"("missing")") == Holding{"there is no program missing"});
  CHECK(error(R"("~/bin/missing")") == Holding{"there is no program"});
}

TEST_CASE_METHOD(Reviewed, "a reviewer that commands could rewrite is refused", "[policy]") {
  disk.add_link("/home/u/bin/to-app", "/home/u/app/review");
  disk.add_link("/home/u/app/to-bin", "/home/u/bin");
  for (const char* words :
       {R"("./review")", R"("python3", "review")", R"("~/bin/to-app")", R"("to-bin/review")"}) {
    CAPTURE(words);
    CHECK(error(words) == Holding{"commands could rewrite"});
  }
}

TEST_CASE_METHOD(Reviewed, "no grant makes a reviewer writable", "[policy]") {
  Grant grant;
  grant.permission = {Right::write, "/home/u/bin/review"};
  CHECK(rights(with_grants(by(R"("python3", "~/bin/review")"), {grant}, disk).files, "/home/u/bin/review") ==
        "r--");
}

TEST_CASE_METHOD(Reviewed, "an empty list turns an earlier layer's reviewer off", "[policy]") {
  CHECK(by(R"("./review")", R"({"approvals": {"reviewer": []}})").approvals.reviewer.value().empty());
}

TEST_CASE_METHOD(Reviewed, "a guard is kept from commands as a reviewer is", "[policy][promise-5]") {
  CHECK(policy_error_of([&] { resolve(R"({"commands": {"guard": ["./review"]}})"); }) ==
        Holding{"commands.guard: commands could rewrite"});
  const Policy guarded = resolve(R"({"commands": {"guard": ["~/bin/review"]}})");
  CHECK(guarded.commands.guard.program == std::vector<std::string>{"/home/u/bin/review"});
  Grant grant;
  grant.permission = {Right::write, "/home/u/bin/review"};
  CHECK(rights(with_grants(guarded, {grant}, disk).files, "/home/u/bin/review") == "r--");
  CHECK(rights(with_grants(resolve(), {grant}, disk).files, "/home/u/bin/review") == "rwd");
}

TEST_CASE_METHOD(Reviewed, "outside the sandbox PATH has no folder that commands can write", "[policy]") {
  disk.add_link("/home/u/to-app", "/home/u/app");
  CHECK(
      without_foreign_code({{"PATH", ".:/home/u/app/node_modules/.bin:/home/u/to-app:/home/u/bin:/tmp:/bin"}},
                           resolve(), disk)
          .at("PATH") == "/home/u/bin:/bin:/usr/bin");
}

}  // namespace sbx
