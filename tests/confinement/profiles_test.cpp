#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

Words profile(const std::string& name) { return {"--profile", name}; }

TEST_CASE("the profile read-only writes nothing but its temporary directory", "[promise-2]") {
  const std::string call =
      GENERATE("open('new', 'w')", "os.unlink('old')", "open('.git/HEAD', 'a')",
               "open(HOME + '/.cache/new', 'w')", "import tempfile; tempfile.TemporaryFile(dir='/tmp')");
  Sandbox box;
  box.prepare("mkdir ~/.cache; touch old ~/notes");
  check_allowed(box, "open('old'); open(HOME + '/notes'); open(os.environ['TMPDIR'] + '/new', 'w')",
                profile("read-only"));
  check_refused(box, call, "EACCES", profile("read-only"));
}

TEST_CASE("the profile home writes all of home and deletes none of its documents", "[promise-2]") {
  const std::string call =
      GENERATE(from_range(Words{"os.unlink('papers/draft')", "os.rmdir('empty')",
                                "os.rename('papers', 'moved')", "os.rename('.tool/state', 'papers/draft')",
                                "os.rename('papers/draft', '.tool/bin')", "open(OUTSIDE + '/new', 'w')"} +
                          on_linux({"exchange('.tool/state', 'papers/draft')"})));
  Sandbox box;
  box.prepare("cd; mkdir papers empty .tool; touch papers/draft .tool/state");
  if (is_refused_by_mounts(box, profile("home"), "without deleting")) return;
  check_allowed(box, "os.chdir(HOME); open('papers/draft', 'a'); os.mkdir('new'); open('new/file', 'w')",
                profile("home"));
  check_refused(box, "os.chdir(HOME); " + call, "EACCES", profile("home"));
}

TEST_CASE("the profile strict hides all but the system and the workspace", "[promise-2]") {
  const std::string call =
      GENERATE("open('../sibling/source')", "os.listdir('..')", "open('../../notes')", "open('link')",
               "open('../../.cache/new', 'w')", "import tempfile; tempfile.TemporaryFile(dir='/tmp')");
  Sandbox box;
  box.prepare(R"(cd; mkdir -p .cache src/sibling; git init -q src/app; touch notes src/sibling/source
                 ln -s ../sibling/source src/app/link)");
  box.directory = box.home + "/src/app";
  check_allowed(box, "open('new', 'w'); os.listdir(); open('/etc/passwd'); open(HOME + '/new', 'w')",
                profile("strict"));
  check_refused(box, call, "EACCES", profile("strict"));
}

TEST_CASE("the profile strict finds toolchains on PATH and behind links", "[promise-3]") {
  const std::string folder = GENERATE("/sdks/tool/bin", "/.local/bin");
  Sandbox box;
  box.prepare(R"sh(cd; mkdir -p sdks/tool/{bin,lib} sdks/other .local/bin; touch sdks/other/file
                   echo library > sdks/tool/lib/data; ln -s ~/sdks/tool/bin/tool .local/bin
                   printf '#!/bin/sh\ncat %s\n' ~/sdks/tool/lib/data > sdks/tool/bin/tool
                   chmod +x sdks/tool/bin/tool)sh");
  box.environment["PATH"] += ":" + box.home + folder;
  check_as_bare(box, "tool", "library\n", profile("strict"));
  check_refused(box, "open('../home/sdks/other/file')", "EACCES", profile("strict"));
  check_refused(box, "open('../home/sdks/tool/lib/data', 'a')", "EACCES", profile("strict"));
}

TEST_CASE("the profile strict opens nothing through a PATH that commands can shape", "[promise-5]") {
  Sandbox box;
  box.prepare("mkdir bin ~/papers; touch ~/papers/draft; ln -s ~/papers/draft bin/tool; ln -s ~/papers more");
  box.environment["PATH"] += ":" + box.workspace + "/bin:" + box.workspace + "/more:" + box.home;
  check_allowed(box, "os.listdir('bin')", profile("strict"));
  check_refused(box, "open('../home/papers/draft')", "EACCES", profile("strict"));
}

TEST_CASE("a private home links to the start-up files, which stay the user's", "[promise-2][promise-3]") {
  Sandbox box;
  box.prepare(R"(git config --global user.name Ada; echo 'greeting=hello' > ~/.bashrc
                 mkdir -p ~/.config/git; echo '*.log' > ~/.config/git/ignore)");
  check_as_bare(box, "git config user.name; . ~/.bashrc; echo $greeting; git check-ignore a.log",
                "Ada\nhello\na.log\n", profile("strict"));
  check_refused(box, "open(HOME + '/.bashrc', 'a')", "EACCES", profile("strict"));
}

}  // namespace
}  // namespace sbx::test
