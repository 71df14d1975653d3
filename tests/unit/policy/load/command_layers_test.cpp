// The `commands` of several policy files, of grants and of child sessions together.

#include "policy/load/amendment.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

Document document_of(const std::string& members, Layer layer) {
  return parse_document(R"({"commands": {)" + members + "}}", "p.json", layer);
}

/// Each text is the members of one file's `commands`.
struct Layers : FakeAccount {
  Policy of(const std::string& user, const std::string& option = "") {
    return under({document_of(user, Layer::user), document_of(option, Layer::option)});
  }
  Policy with_untrusted(const std::string& user, const std::string& project) {
    return under(
        {document_of(user, Layer::user), narrowing_part(document_of(project, Layer::project)).document});
  }
  Policy child_of(const Policy& parent, const std::string& own) {
    const Document document = document_of(own, Layer::child);
    require_narrowing(document);
    return narrowed(parent, resolve_narrowing(document, setting, disk));
  }
  Policy granting(const Policy& policy, const std::string& command, Effect effect = Effect::allow) {
    Grant grant;
    grant.effect = effect;
    grant.permission = {Right::command, command};
    return with_grants(policy, {grant}, disk);
  }
  Policy under(const std::vector<Document>& documents) {
    return resolve_policy(std::nullopt, documents, setting, disk);
  }
};

/// `final` is a denial that no grant lifts.
std::string outcome(const Policy& policy, const std::string& command, bool is_declared = false) {
  const PartDecision part = policy.commands.judge(command, is_declared).deciding;
  return std::string(part.is_final ? "final" : name_of(part.clearance));
}

Leaving leaving_of(const Policy& policy, const std::string& name) {
  return policy.commands.leaving(policy.commands.declared.at(name));
}

}  // namespace

TEST_CASE_METHOD(Layers, "by default any command starts and none leaves", "[commands]") {
  const Policy policy = resolve();
  CHECK(outcome(policy, "eval $x") == "allow");
  CHECK(policy.commands.leaving() == Leaving::never);
  CHECK_FALSE(policy.commands.guard.exists());
}

TEST_CASE_METHOD(Layers, "command rules add up and the last layer sets the mode", "[commands]") {
  const Policy policy =
      of(R"("mode": "gated", "allow": ["ls *"], "ask": ["git fetch"], "deny": ["git push"])",
         R"("mode": "escalate", "allow": ["git *"])");
  CHECK(outcome(policy, "ls && git log") == "allow");
  CHECK(outcome(policy, "curl x") == "ask");
  CHECK(outcome(policy, "git fetch") == "ask");
  CHECK(outcome(policy, "git push") == "final");
  CHECK(of(R"("mode": "gated")", R"("allow": ["ls"])").commands.mode() == CommandMode::gated);
}

TEST_CASE_METHOD(Layers, "a later layer replaces a declared command or a setting of the guard",
                 "[commands]") {
  disk.add_file("/usr/bin/guard");
  const std::string user =
      R"("declared": {"a": "make a", "b": "make b"}, "guard": ["guard"], "guardTimeout": 3)";
  const CommandRules rules = of(user, R"("declared": {"a": "ninja"}, "guardMode": "shadow")").commands;
  CHECK(rules.declared.at("a").run.text() == "ninja");
  CHECK(rules.declared.at("b").run.text() == "make b");
  CHECK(rules.guard == GuardRules{std::vector<std::string>{"/usr/bin/guard"}, GuardMode::shadow, 3});
  CHECK_FALSE(of(user, R"("guard": [])").commands.guard.exists());
}

TEST_CASE_METHOD(Layers, "a declared command needs no allow rule but obeys the others", "[commands]") {
  const std::string mode = GENERATE("escalate", "gated", "off");
  const Policy policy = of(R"("ask": ["make install"], "deny": ["make clean"], "mode": ")" + mode + '"');
  CHECK(outcome(policy, "make all") != "allow");
  CHECK(outcome(policy, "make all", true) == "allow");
  CHECK(outcome(policy, "make 'install'", true) == "ask");
  CHECK(outcome(policy, "make 'clean'", true) == "final");
}

TEST_CASE_METHOD(Layers, "an untrusted project lets no further command through", "[commands][promise-5]") {
  const std::string user = R"("mode": "gated", "allow": ["ls"])";
  const std::string project = GENERATE(R"("mode": "raw")", R"("allow": ["curl *"])",
                                       R"("mode": "escalate", "allow": ["curl *"])", R"("ask": ["curl *"])");
  CAPTURE(project);
  CHECK(outcome(with_untrusted(user, project), "curl x") == "deny");
  CHECK(outcome(with_untrusted(user, project), "ls") == "allow");
  CHECK(outcome(of(user, project), "curl x") != "deny");
}

TEST_CASE_METHOD(Layers, "an untrusted project's mode and rules are a second filter", "[commands]") {
  const Policy policy = with_untrusted(R"("allow": ["ls"])", R"("mode": "gated", "allow": ["make *"],
                                                                "ask": ["make install"], "deny": ["make clean"])");
  CHECK(policy.commands.mode() == CommandMode::gated);
  CHECK(outcome(policy, "ls; make all") == "allow");
  CHECK(outcome(policy, "make install") == "ask");
  CHECK(outcome(policy, "make clean") == "final");
  CHECK(outcome(policy, "curl x") == "final");
}

TEST_CASE_METHOD(Layers, "an untrusted project declares nothing and lets nothing out",
                 "[commands][promise-5]") {
  disk.add_file("/usr/bin/guard");
  const std::string user = R"("guard": ["guard"])";
  const std::string project = R"("unsandboxed": "allow", "guard": [], "guardMode": "shadow",
                                 "declared": {"up": {"run": "docker compose up", "unsandboxed": "allow"}})";
  const CommandRules rules = with_untrusted(user, project).commands;
  CHECK(rules.declared.empty());
  CHECK(rules.leaving() == Leaving::never);
  CHECK(rules.guard == of(user).commands.guard);
  CHECK(join(narrowing_part(document_of(project, Layer::project)).left_out, "\n") ==
        Holding{"up (OUTSIDE THE SANDBOX, with no question): docker compose up"});
  CHECK(of(user, project).commands.leaving() == Leaving::allow);
  CHECK(leaving_of(of(user, project), "up") == Leaving::allow);
}

TEST_CASE_METHOD(Layers, "a child's command must pass its parent's rules and its own",
                 "[commands][promise-5]") {
  const Policy parent = of(R"("mode": "escalate", "allow": ["git *", "ls"])");
  const Policy child = child_of(parent, R"("mode": "gated", "allow": ["git log", "curl *"])");
  CHECK(outcome(child, "git log") == "allow");
  CHECK(outcome(child, "curl x") == "ask");
  CHECK(outcome(child, "ls") == "final");
  CHECK(outcome(parent, "ls") == "allow");
  const Policy grandchild = child_of(child, R"("deny": ["git log"])");
  CHECK(outcome(grandchild, "git log") == "final");
  CHECK(outcome(grandchild, "ls") == "final");
}

TEST_CASE_METHOD(Layers, "a child with a mode but no allow rule takes its parent's", "[commands]") {
  const Policy child = child_of(of(R"("allow": ["ls"])"), R"("mode": "gated")");
  CHECK(outcome(child, "ls") == "allow");
  CHECK(outcome(child, "curl x") == "final");
}

TEST_CASE_METHOD(Layers, "a child's key that could widen commands is an error", "[commands][promise-5]") {
  const auto error_in = [&](const std::string& own) {
    return policy_error_of([&] { child_of(of(""), own); });
  };
  for (const char* own : {R"("mode": "raw")", R"("allow": ["ls"])", R"("declared": {"a": "ls"})",
                          R"("unsandboxed": "ask")", R"("guard": [])", R"("guardMode": "shadow")"}) {
    CAPTURE(own);
    CHECK(error_in(own) == Holding{"commands."});
  }
  CHECK(error_in(R"("mode": "gated", "allow": ["ls"], "deny": ["rm"], "unsandboxed": "never")") ==
        "no error");
}

TEST_CASE_METHOD(Layers, "a grant allows that very command and no other", "[commands]") {
  const Policy policy = of(GENERATE(R"("mode": "gated")", R"("mode": "escalate")", R"("ask": ["curl *"])"));
  const Policy granted = granting(policy, "curl *");
  CHECK(outcome(policy, "curl *") != "allow");
  CHECK(outcome(granted, "curl *") == "allow");
  CHECK(outcome(granted, "curl x") != "allow");
  CHECK(outcome(granted, "curl *; ls") != "allow");
  CHECK(granting(policy, "curl 'a b'")
            .commands.judge(std::vector<std::string>{"curl", "a b"})
            .deciding.clearance == Clearance::allow);
}

TEST_CASE_METHOD(Layers, "no grant lifts a deny rule or what a narrowing refuses", "[commands][promise-5]") {
  const auto granted = [&](const Policy& policy) { return outcome(granting(policy, "curl x"), "curl x"); };
  CHECK(granted(of(R"("deny": ["curl"])")) == "final");
  CHECK(granted(of(R"("mode": "off")")) == "final");
  CHECK(granted(with_untrusted("", R"("mode": "gated")")) == "final");
  CHECK(granted(child_of(of(""), R"("mode": "gated")")) == "final");
  CHECK(granted(child_of(of(""), R"("mode": "escalate")")) == "allow");
}

TEST_CASE_METHOD(Layers, "a denied command is a deny rule that beats a grant", "[commands]") {
  const Policy allowed = granting(of(R"("mode": "gated")"), "git push -f");
  CHECK(outcome(allowed, "git push -f") == "allow");
  CHECK(outcome(granting(allowed, "git push *", Effect::deny), "git push -f") == "final");
}

TEST_CASE_METHOD(Layers, "leaving without a question needs the mode raw", "[commands]") {
  const auto leaving = [&](const std::string& mode, const std::string& wish) {
    return of(R"("mode": ")" + mode + R"(", "unsandboxed": ")" + wish + '"').commands.leaving();
  };
  CHECK(leaving("raw", "allow") == Leaving::allow);
  CHECK(leaving("escalate", "allow") == Leaving::ask);
  CHECK(leaving("gated", "allow") == Leaving::ask);
  CHECK(leaving("off", "allow") == Leaving::never);
  CHECK(leaving("raw", "ask") == Leaving::ask);
  CHECK(leaving("raw", "never") == Leaving::never);
  CHECK(child_of(of(R"("unsandboxed": "allow")"), R"("mode": "escalate")").commands.leaving() ==
        Leaving::ask);
}

TEST_CASE_METHOD(Layers, "a declared command leaves by its own setting in any mode", "[commands]") {
  const Policy policy =
      of(R"("mode": "off", "declared": {"in": "make", "up": {"run": "make", "unsandboxed": "allow"}})");
  CHECK(leaving_of(policy, "in") == Leaving::never);
  CHECK(leaving_of(policy, "up") == Leaving::allow);
}

TEST_CASE_METHOD(Layers, "a narrowing caps leaving for declared commands too", "[commands][promise-5]") {
  const std::string user =
      R"("unsandboxed": "allow", "declared": {"up": {"run": "up", "unsandboxed": "allow"}})";
  const std::string never = R"("unsandboxed": "never")";
  for (const Policy& policy : {with_untrusted(user, never), child_of(of(user), never)}) {
    CHECK(policy.commands.leaving() == Leaving::never);
    CHECK(leaving_of(policy, "up") == Leaving::never);
  }
  CHECK(leaving_of(with_untrusted(user, R"("unsandboxed": "ask")"), "up") == Leaving::ask);
  CHECK(leaving_of(child_of(of(user), ""), "up") == Leaving::allow);
}

}  // namespace sbx
