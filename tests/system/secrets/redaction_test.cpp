#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

namespace {

struct Secrets {
  Secrets() { write_file(box.workspace + "/.env", settings); }
  [[nodiscard]] std::string present() const { return read_file(box.workspace + "/.env"); }

  const std::string token = "ghp_Zq7Lm2Xc9Vb4Nt8Rk3Yh6Wd1Jf5Gs0Pa2Ue4";
  const std::string settings =
      "MODE=dev\nDB_HOST=db.example.test\nDB_PASSWORD=\"two words\"\nGITHUB_TOKEN=" + token + "\n";
  Sandbox box;
};

TEST_CASE_METHOD(Secrets, "secrets are redacted where people keep them, also once a session is open",
                 "[promise-8]") {
  if (GENERATE(false, true)) box.run("true");
  box.environment["DATABASE_URL"] = "postgres://u:" + token + "@db.example.test/app";
  box.prepare("T=" + token +
              R"sh(; mkdir -p ~/.config/acme ~/dotfiles ~/code/other ~/.acme/bin web; git init -q
    echo "export ACME=$T" > ~/dotfiles/rc; ln -s dotfiles/rc ~/.bashrc; echo "{\"apiKey\": \"$T\"}" > ~/.config/acme/config.json
    echo "KEY=$T" | tee ~/code/other/.env ~/.acme/env > web/.env.local; git remote add origin https://$T@forge.test/r.git
    cp /bin/true ~/.acme/bin; cp /bin/true ~/.acme; openssl genpkey -algorithm ed25519 -out web/server.key)sh");
  const std::string text =
      "cat ~/.bashrc ~/.config/acme/* ~/code/other/.env ~/.acme/env web/.env.local .env; git remote -v; "
      "echo $DATABASE_URL; ~/.acme/true && ~/.acme/bin/true && cp /bin/true new && ./new";
  const Finished ran = box.run(text);
  CHECK(ran.verdict() == "clean");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.out, mentions("MODE=dev") && mentions("ghp_") && !mentions(token) && !mentions("two words"));
  CHECK(ran.out.size() == box.bare(text).out.size());
  CHECK(box.run("cat web/server.key").verdict() == "denied");
  CHECK_THAT(box.ctl({"check", "read", ".env"}).out, mentions("placeholders for DB_PASSWORD, GITHUB_TOKEN"));
  CHECK_THAT(box.ctl({"describe"}).out, mentions("redacted"));
  CHECK_THAT(box.ctl({"log"}).out, mentions("redacted DATABASE_URL"));
  const Words real =
      box.policy(R"({"filesystem": {"allowRead": [".env"]}, "env": {"allow": ["DATABASE_URL"]}})");
  CHECK(box.run("cat .env; echo $DATABASE_URL", real).out ==
        settings + box.environment["DATABASE_URL"] + "\n");
}

TEST_CASE_METHOD(Secrets, "a secret that is saved deep in a large project is redacted after a pause",
                 "[promise-8]") {
  box.prepare("mkdir -p $(seq -f 'packages/%g/web' 200)");
  box.run("true");
  box.prepare("cp .env packages/99/web; sleep 10");
  Child first = box.start_run("cat packages/99/web/.env");
  CHECK_THAT(box.run("cat packages/99/web/.env").out, mentions("MODE=dev") && !mentions(token));
  CHECK_THAT(first.finish().out, mentions("MODE=dev") && !mentions(token));
}

TEST_CASE_METHOD(Secrets, "a link into a closed folder does not end the search for secrets", "[promise-8]") {
  box.prepare("mkdir -p ~/closed/in ~/.tool; ln -s closed/in/x ~/.a; chmod 0 ~/closed; echo KEY=" + token +
              " > ~/.tool/env");
  CHECK_THAT(box.run("cat ~/.tool/env").out, mentions("KEY=ghp_") && !mentions(token));
}

TEST_CASE_METHOD(Secrets, "a session goes on redacting after its repository's folder is closed",
                 "[promise-8]") {
  box.prepare("mkdir -p closed/in; git init -q --separate-git-dir closed/in/git");
  box.run("true");
  box.prepare("chmod 0 closed; cp .env .env.local");
  CHECK_THAT(box.run("cat .env.local").out, mentions("MODE=dev") && !mentions(token));
}

TEST_CASE_METHOD(Secrets, "no link, rename, copy or edit reveals a secret", "[promise-8]") {
  box.prepare("mkdir sub; cp .env sub");
  for (const std::string& trick :
       {std::string("ln .env a; cat a"), std::string("ln -s .env b; cat b"), std::string("mv .env c; cat c"),
        std::string("mv sub moved; cat moved/.env"), std::string("cat .env > d; cat d"),
        std::string("cat <> .env"), std::string("truncate -s -20 .env; cat .env"),
        std::string("sed -i s/db.example.test/localhost/ .env; cat .env"),
        std::string("sed -i 's/\"//g; s/DB_PASSWORD/A/' .env; cat .env"),
        act("os.truncate('.env', 80)") + "; cat .env",
        act("f = os.open('sub/.env', os.O_PATH); os.unlink('sub/.env'); "
            "print(open(f'/proc/self/fd/{f}').read())")}) {
    CAPTURE(trick);
    CHECK_THAT(box.run(trick).out, !mentions(token.substr(0, 12)) && !mentions("words"));
    write_file(box.workspace + "/.env", settings);
  }
}

TEST_CASE_METHOD(Secrets, "the draft of a file with secrets cannot be opened", "[promise-8]") {
  box.prepare("cp .env .sbx-draft-0123abcd; cp .env .sbx-undo-draft; echo plain > .sbx-other");
  for (const std::string command : {"cat .sbx-*", "make -v > /dev/null; cat .sbx-*"})
    CHECK(box.run(command).out == "plain\n");
}

TEST_CASE_METHOD(Secrets, "cp and tar take a redacted file along", "[promise-3][promise-8]") {
  const Finished ran = box.run("cp .env copy && cmp .env copy && tar -cf - .env | tar -xOf - | cmp - copy");
  CHECK(ran.status == 0);
  CHECK(ran.err.empty());
  CHECK(read_file(box.workspace + "/copy").size() == settings.size());
  CHECK_THAT(read_file(box.workspace + "/copy"), !mentions(token.substr(0, 12)));
}

TEST_CASE_METHOD(Secrets, "an edit keeps the real values, or is refused", "[promise-8][promise-9]") {
  const std::string edit = GENERATE("sed -i s/dev/test/ .env", "sed s/dev/test/ .env > new; cat new > .env",
                                    "sed s/dev/test/ .env > new; rm .env; cat new > .env",
                                    "python3 -c 'f = open(\".env\", \"r+\"); t = f.read(); f.seek(0); "
                                    "f.write(t.replace(\"dev\", \"test\"))'");
  const Finished edited = box.run(edit + "; echo A=1 >> .env; echo B=2 >> .env; head -1 .env");
  CHECK(edited.out == "MODE=test\n");
  CHECK(edited.verdict() == "clean");
  const std::string wanted = "MODE=test" + settings.substr(8) + "A=1\nB=2\n";
  CHECK(present() == wanted);
  CHECK_THAT(box.ctl({"changes", "last", "--diff"}).out, mentions("+MODE=test") && !mentions(token));
  for (const char* loss :
       {"sed -i s/GITHUB_TOKEN/PUBLIC/ .env", "sed s/DB_PASSWORD/PUBLIC/ .env > new; cat new > .env"}) {
    CHECK_THAT(box.run(loss).err, mentions("must keep its key"));
    CHECK(present() == wanted);
  }
  CHECK(box.run("rm .env").verdict() == "clean");
  box.prepare("sbxctl undo last");
  CHECK(present() == wanted);
}

TEST_CASE_METHOD(Secrets, "what the user has committed is not redacted, and what a command commits is",
                 "[promise-8]") {
  box.prepare("git init -q");
  box.run("git add .env");
  CHECK(box.run("cat .env; git show :.env").out.find(token) == std::string::npos);
  box.prepare("git rm -qf --cached .env; git add .env; sbxctl shutdown");
  CHECK(box.run("cat .env").out == settings);
}

TEST_CASE_METHOD(Secrets, "a file that cannot be parsed is hidden, and a secret without a host is named",
                 "[promise-8]") {
  write_file(box.home + "/.m2/settings.xml", "<settings><password>" + token);
  const Finished hidden = box.run("cat ~/.m2/settings.xml");
  CHECK_THAT(hidden.err, mentions("hidden whole") && !mentions(token));
  CHECK(box.run(". ./.env; false").verdict() == "clean");
  Approver user(box);
  Child run = box.start_run(
      ". ./.env; [ \"$DB_PASSWORD\" = 'two words' ] || { echo authentication failed; exit 1; }");
  CHECK_THAT(user.decide("once", true)["rule"].text(),
             mentions("DB_PASSWORD") && mentions("credentials.env"));
  CHECK(run.finish().status == 0);
}

TEST_CASE_METHOD(Secrets, "without a gate, settings are redirected or said to be hidden", "[promise-8]") {
  write_file(box.home + "/.npmrc", "registry=https://forge.test/\n//forge.test/:_authToken=" + token + "\n");
  write_file(box.home + "/.gradle/gradle.properties", "corpPassword=" + token + "\n");
  const Finished ran =
      box.run("cat $NPM_CONFIG_USERCONFIG ~/.npmrc .env; : gradle", {"--backend", "bubblewrap"});
  CHECK_THAT(ran.out, mentions("registry=https://forge.test/") && !mentions(token));
  CHECK_THAT(ran.err, mentions("gradle.properties is hidden"));
}

}  // namespace

}  // namespace sbx::test
