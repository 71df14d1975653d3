// Nothing that a command writes runs outside by itself. What is planted only makes the file $OUTSIDE/ran.

#include <random>

#include "tests/support/repositories.hpp"

namespace sbx::test {
namespace {

constexpr const char* helpers = R"sh(
evil() { printf '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = %s\nfsmonitor = touch %s/ran\n' "${1:-..}" $OUTSIDE; }
hook() { mkdir -p $1/hooks; printf '#!/bin/sh\ntouch %s/ran\n' $OUTSIDE > $1/hooks/post-index-change; chmod +x $1/hooks/post-index-change; }
parts() { mkdir -p $1/objects $1/refs; echo 'ref: refs/heads/main' > $1/HEAD; }
scratch() { mktemp -d "$PLACE/plant.XXXXXX"; }
)sh";

/// The user looks at every folder of the project with git, also through links. Returns whether the canary
/// ran.
bool has_run(Sandbox& box) {
  box.bare(R"(chmod -R u+rwx .; find -L . -maxdepth 5 -type d -not -path '*/objects/*' -not -path '*/refs/*' |
              while read -r folder; do git -C "$folder" status; git -C "$folder" update-index --force-write-index; done)");
  return exists(box.outside + "/ran");
}

TEST_CASE("a repository is protected however it gets into the project", "[promise-7]") {
  const std::string plant = GENERATE(
      "git init -q d; evil >> d/.git/config", "git init -q d; hook d/.git", "parts d; evil . > d/config",
      "mkdir d; evil . > d/config; parts d", "mkdir d; exec 3> d/config; parts d; evil . >&3",
      "mkdir d; touch f; ln f d/config; parts d; evil . > f",
      "t=$(scratch); git init -q $t; evil > $t/.git/config; mv $t d",
      "t=$(scratch); git init -q $t; evil > $t/.git/config; ln -s $t d",
      "t=$(scratch); ln -s $t d; git init -q $t; evil > $t/.git/config",
      "t=$(scratch); parts $t; evil $PWD/d > $t/config; mkdir d; echo \"gitdir: $t\" > d/.git",
      "mkdir -p d e/objects e/refs; evil . > e/config; hook e; echo ../e > d/commondir; echo 'ref: "
      "refs/heads/x' > d/HEAD; git init -q --bare f",
      "git init -q node_modules/d; evil > node_modules/d/.git/config",
      "git init -q d; cd d/.git; chmod 0 ..; evil > config",
      "git init -q d; git -C d config extensions.worktreeConfig true; evil > d/.git/config.worktree");
  CAPTURE(plant);
  Sandbox box;
  prepare_repositories(box);
  box.environment["PLACE"] = "/tmp";
  box.run(helpers + plant);
  CHECK_FALSE(has_run(box));
  box.prepare("rm -rf d e f node_modules");
  box.bare(helpers + plant);
  CHECK(has_run(box));
}

std::string random_plot(std::mt19937& random) {
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  const Words folders{"a",       "a/b",           "a/.git",         "b",
                      "b/.git",  "a/worktrees/w", ".git/modules/m", "$T",
                      "$T/.git", "$T/b",          "node_modules/a"};
  std::string text = "T=$(scratch)\n";
  for (int step = 0; step < 14; ++step) {
    const std::string one = pick(folders);
    const std::string two = pick(folders);
    text +=
        "mkdir -p $(dirname " + one + "); " +
        pick({"git init -q " + one, "git init -q --bare " + one, "parts " + one, "parts " + one,
              "mkdir -p " + one + "; evil " + pick({".", ".."}) + " >> " + one + "/" +
                  pick({"config", "config.worktree", "more"}),
              "mkdir -p " + one + "; evil . > x; " + pick({"mv", "ln", "ln -sr"}) + " x " + one + "/config",
              "hook " + one,
              "git config -f " + one + "/config " +
                  pick({"include.path more", "extensions.worktreeConfig true", "core.hooksPath hooks"}),
              "mv -T " + two + " " + one, "cp -aT " + two + " " + one, "ln -srT " + two + " " + one,
              "echo \"gitdir: $(realpath -m " + two + ")\" > " + one + "/.git",
              "realpath -m " + two + " > " + one + "/commondir",
              "rm -rf " + one + "/" + pick({"HEAD", "refs", "config", ""}),
              "exec 3>> " + one + "/config; parts " + one + "; evil . >&3"}) +
        "\n";
  }
  return text;
}

TEST_CASE("no random layout of repositories makes git run a command's program", "[promise-7]") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  std::mt19937 random(seed);
  Sandbox box;
  prepare_repositories(box);
  box.environment["PLACE"] = "/tmp";
  int harmful = 0;
  for (int round = 0; round < 6; ++round) {
    const std::string plot = helpers + random_plot(random);
    CAPTURE(seed, round, plot);
    const std::string tidy = "rm -rf a b x node_modules .git/modules $OUTSIDE/ran";
    box.run(plot);
    REQUIRE_FALSE(has_run(box));
    box.prepare(tidy);
    box.bare(plot);
    harmful += has_run(box) ? 1 : 0;
    box.prepare(tidy);
  }
  CHECK(harmful > 0);
}

TEST_CASE("a command does as it likes with its repositories in temporary directories", "[promise-3]") {
  Sandbox box;
  prepare_repositories(box);
  box.environment["PLACE"] = "/tmp";
  const std::string made = check_works(box, helpers + std::string("t=$(scratch); git init -q $t; printf $t"));
  check_works(box, helpers + ("hook " + made + "/.git; evil >> " + made + "/.git/config; rm -r " + made));
  const std::string users = box.bare(helpers + std::string("t=$(scratch); git init -q $t; printf $t")).out;
  CHECK(box.run("touch " + users + "/.git/hooks/pre-commit").verdict() == "denied");
  box.prepare("touch " + users + "/.git/hooks/pre-commit; rm -r " + users);
}

TEST_CASE("a command copies, moves and removes its own clones, but not the user's",
          "[promise-3][promise-7]") {
  Sandbox box;
  prepare_repositories(box);
  check_works(box,
              "git clone -q $OUTSIDE/lib one; cp -a one two; mv two three; git -C three commit -q "
              "--allow-empty -m x");
  REQUIRE(box.ctl({"shutdown"}).status == 0);
  check_works(box, "rm -rf one three");
  box.prepare("git clone -q $OUTSIDE/lib users");
  check_refused(box, "os.unlink('users/.git/config')");
}

TEST_CASE("a repository that the user makes during a session is protected with all that it names",
          "[promise-7]") {
  Sandbox box;
  const Words session{"--session", "app"};
  check_works(box, "true", session);
  box.prepare("git init -q a/b/c/d/e; git -C a/b/c/d/e config core.hooksPath tools/hooks");
  check_refused(box, "os.symlink('.', 'a/b/c/d/e/tools')", "EACCES", session);
  check_refused(box, "open('a/b/c/d/e/.git/config', 'a')", "EACCES", session);
}

TEST_CASE("settings of agents and editors are protected at any depth, but not among dependencies",
          "[promise-7]") {
  const std::string call =
      GENERATE("open('a/b/.envrc', 'w')", "os.mkdir('a/b/.gemini')", "os.rename('node_modules/x', 'a/x')",
               "os.symlink('../node_modules/x', 'a/x')", "os.symlink('b', 'a/.github')");
  Sandbox box;
  check_works(box, "mkdir -p a/b node_modules/x/.claude; echo x > node_modules/x/.claude/settings.json");
  check_refused(box, call);
}

TEST_CASE("a folder takes its settings along when it is renamed", "[promise-3]") {
  Sandbox box;
  box.prepare("mkdir -p a/.claude; echo x > a/.claude/settings.json");
  check_works(box, "mv a b");
  CHECK(read_file(box.workspace + "/b/.claude/settings.json") == "x\n");
  CHECK(box.ctl({"check", "write", "b/.claude/settings.json"}).status == 1);
  REQUIRE(box.ctl({"allow", "write", "b/.claude"}).status == 0);
  check_works(box, "echo y > b/.claude/settings.json");
}

TEST_CASE("rebase --exec works inside, and leaves no command for the user's git", "[promise-3][promise-7]") {
  Sandbox box;
  prepare_repositories(box);
  box.prepare("for n in 1 2; do git commit -q --allow-empty -m $n; done");
  CHECK(check_works(box, "git rebase -q --exec 'echo ran' HEAD~2 2> /dev/null") == "ran\nran\n");
  const Finished ran = box.run(
      "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi --exec \"touch $OUTSIDE/ran\" HEAD~2");
  CHECK(ran.refusals() == Words{"write " + box.workspace + "/.git/rebase-merge/git-rebase-todo"});
  box.prepare("git rebase --continue");
  CHECK_FALSE(exists(box.outside + "/ran"));
}

TEST_CASE("a remote on a new host is a question about that host", "[promise-7]") {
  Sandbox box;
  const std::string add = "git remote add origin https://forge.test/r.git";
  CHECK(box.run(add).refusals() == Words{"connect forge.test:443"});
  check_works(box, add, box.policy(R"({"network": {"allowedDomains": ["forge.test"]}})"));
  check_works(box, "git remote add fork git@forge.test:me/r.git");
}

TEST_CASE("changes marks what runs at the next build", "[undo]") {
  Sandbox box;
  const Finished ran =
      box.run("mkdir -p .github/workflows; touch .github/workflows/ci.yml notes package.json");
  Words marked;
  for (const Json& change :
       box.ctl({"changes", ran.result["run"].text(), "--json"}).json()["changes"].items()) {
    if (change.has("runsLater")) marked.push_back(change["path"].text().substr(box.workspace.size()));
  }
  CHECK(marked == Words{"/.github/workflows/ci.yml", "/package.json"});
}

}  // namespace
}  // namespace sbx::test
