#include <cstdlib>
#include "tests/support/skip.hpp"
#include "tests/system/secrets/forge.hpp"

namespace sbx::test {

namespace {

TEST_CASE_METHOD(Forge, "a login is asked about once for reading, and for each write", "[promise-8]") {
  log_in();
  const Finished unasked = box.run("curl -fsn $FORGE/");
  CHECK(unasked.refusals() == Words{"read forge.test:" + port});
  CHECK(served().empty());
  Approver user(box);
  Child run =
      box.start_run("curl -fsn $FORGE/a $FORGE/b; for i in 1 2; do curl -fsn -X DELETE $FORGE/thing; done");
  CHECK(user.decide("once")["kind"].text() == "credential");
  CHECK(user.decide("once")["target"].text() == "forge.test:" + port + "/thing (DELETE)");
  user.decide("deny");
  CHECK(run.finish().verdict() == "denied");
  CHECK(split(trim(served()), '\n').size() == 3);
  CHECK(column(ledger(box, {"--type", "credential"}), "operation") == Words{"write", "read"});
}

TEST_CASE_METHOD(Forge, "rules and grants on logins cover what they name, and no ambiguous path",
                 "[promise-8]") {
  log_in();
  allow(R"({"allowWrite": ["POST forge.test/app/*"]})");
  const auto can = [&](const std::string& request) {
    return box.run("curl -fsn --path-as-is " + request).status == 0;
  };
  CHECK(can("-d x $FORGE/app/issues"));
  for (const char* request :
       {"$FORGE/", "-d x $FORGE/other", "-d x $FORGE/app/../other", "-d x $FORGE/app/a%2fb",
        "-X DELETE $FORGE/app/x", "-H 'Host: other.test' -d x $FORGE/app/x"})
    CHECK_FALSE(can(request));
  administer(box, {"allow", "credential", "read forge.test"});
  CHECK(can(R"(-H 'Content-Type: application/json' -d '{"query": "{ a }"}' $FORGE/graphql)"));
  CHECK_FALSE(can(R"(-H 'Content-Type: application/json' -d '{"query": "mutation { a }"}' $FORGE/graphql)"));
  CHECK_FALSE(can("-H 'X-HTTP-Method-Override: DELETE' $FORGE/"));
  CHECK(box.ctl({"check", "credential", "GET forge.test"}).status == 0);
  administer(box, {"deny", "credential", "forge.test"});
  CHECK(box.ctl({"check", "credential", "GET forge.test"}).status == 1);
  CHECK_FALSE(can("-d x $FORGE/app/issues"));
}

TEST_CASE_METHOD(Forge, "the real value goes only into a header for its own verified host", "[promise-8]") {
  box.environment["ACME_TOKEN"] = token;
  allow(R"({"allowWrite": ["forge.test", "other.test"], "env": {"ACME_TOKEN": ["forge.test"]}})");
  const Words backend = GENERATE(Words{}, Words{"--backend", "bubblewrap"});
  const Finished echoed = box.run("curl -fs -u u:$ACME_TOKEN $FORGE/echo", backend);
  CHECK_THAT(echoed.out, mentions("you sent u:") && !mentions(token) &&
                             !mentions(box.bare("printf u:$ACME_TOKEN | base64").out.substr(0, 40)));
  CHECK_THAT(box.run("curl -sL --location-trusted -D - -u u:$ACME_TOKEN $FORGE/away", backend).out,
             !mentions(token));
  box.prepare(": > $OUTSIDE/log");
  box.run("curl -s -u u:$ACME_TOKEN $OTHER/; curl -s -A $ACME_TOKEN -d $ACME_TOKEN $FORGE/$ACME_TOKEN",
          backend);
  box.prepare("sbxctl shutdown");
  box.environment.erase("SSL_CERT_FILE");
  CHECK_THAT(box.run("curl -fsk -u u:$ACME_TOKEN $FORGE/unverified", backend).err,
             mentions("could not be verified"));
  CHECK_THAT(served(), mentions("other.test") && mentions("/unverified") && !mentions(token));
}

TEST_CASE_METHOD(Forge, "an ended connection is kept, streams, and can be upgraded",
                 "[promise-3][promise-8]") {
  log_in();
  allow(R"({"allowWrite": ["forge.test"]})");
  CHECK(check_works(
            R"(head -c 9M /dev/urandom > big; curl -fsn -T big $FORGE/a.bin; curl -fsn -T - $FORGE/b.bin < big
    curl -fsn -w '%{num_connects}' -o a $FORGE/a.bin -o b $FORGE/b.bin; cmp a big; cmp b big; rm a b big)") ==
        "10");
  CHECK(check_works(R"py(python3 - <<'END'
import netrc, os, socket, ssl
password = netrc.netrc().hosts["forge.test"][2]
plain = socket.create_connection(("127.0.0.1", 1018))
plain.sendall(f"CONNECT forge.test:{os.environ['PORT']} HTTP/1.1\r\n\r\n".encode()); plain.recv(99)
stream = ssl.create_default_context().wrap_socket(plain, server_hostname="forge.test").makefile("rw")
stream.write(f"GET / HTTP/1.1\r\nHost: forge.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nAuthorization: {password}\r\n\r\n")
stream.flush()
while stream.readline().strip(): pass
stream.write("ping\n"); stream.flush()
print(stream.read() == f"ping\n{password}\n")
END)py") == "True\n");
}

TEST_CASE_METHOD(Forge, "the proxy takes an https URL without CONNECT", "[promise-3]") {
  const Finished ran = box.run(R"(exec 3<> /dev/tcp/127.0.0.1/1018
    printf 'GET %s/ HTTP/1.1\r\nConnection: close\r\n\r\n' $OTHER >&3; head -1 <&3)");
  CHECK(ran.out.starts_with("HTTP/1.1 401"));
}

TEST_CASE_METHOD(Forge, "a question on a push names its refs, and calls out a forced one or a deletion",
                 "[promise-8]") {
  const std::string login = GENERATE(
      "git config --global credential.helper store; echo https://u:$TOKEN@forge.test%3a$PORT > "
      "~/.git-credentials; git remote add origin $FORGE/r.git",
      "echo username=u > ~/.ssh/keyring; echo password=$TOKEN >> ~/.ssh/keyring; git remote add origin "
      "$FORGE/r.git;"
      "git config --global credential.helper '!cat ~/.ssh/keyring; :'",
      "git remote add origin https://u:$TOKEN@forge.test:$PORT/r.git");
  prepare(
      "mkdir ~/.ssh; git init -q; git init -q --bare $OUTSIDE/www/r.git; git commit -qm a "
      "--allow-empty; " +
      login);
  allow(R"({"allowRead": ["forge.test"]})");
  Approver user(box);
  Child run = box.start_run(
      R"(set -e; git push -qu origin HEAD:topic; head -c 2M /dev/urandom > big; git add big; git commit -qm b
    git push -q origin HEAD:topic; git commit -qm c --amend; git push -qf origin HEAD:topic; git fetch -q; git push -q origin :topic)");
  for (const char* what : {"create", "update", "FORCED update of", "DELETE"})
    CHECK(user.decide("once")["target"].text() ==
          "forge.test:" + port + "/r.git (push: " + what + " refs/heads/topic)");
  const Finished ran = run.finish();
  CAPTURE(ran.err);
  CHECK(ran.verdict() == "clean");
  CHECK(ran.status == 0);
  CHECK_THAT(box.bare("cat .git/config ~/.git-credentials ~/.ssh/keyring").out,
             mentions(token) && mentions("merge = refs/heads/topic"));
}

TEST_CASE_METHOD(Forge, "a compressed audit counts as reading, and a compressed GraphQL request does not",
                 "[promise-8]") {
  allow(R"({"allowRead": ["forge.test"], "env": {"ACME_TOKEN": ["forge.test"]}})");
  box.environment["ACME_TOKEN"] = token;
  const std::string post =
      R"(echo '{"query": "{a}"}' | gzip | curl -s --data-binary @- -H "Authorization: Bearer $ACME_TOKEN" \
    -H 'Content-Type: application/json' -H 'Content-Encoding: gzip' $FORGE)";
  CHECK(box.run(post + "/-/npm/v1/security/advisories/bulk").verdict() == "clean");
  CHECK(box.run(post + "/graphql").verdict() == "denied");
}

TEST_CASE_METHOD(Forge, "real tools use the user's logins, and never hold them",
                 "[promise-8][real-programs]") {
  allow(R"({"allowWrite": ["forge.test"], "env": {"ACME_TOKEN": ["forge.test"]}})");
  if (!has_programs(box, {"npm", "git-lfs", "gh", "mvn", "go", "cargo"}) || !may_look_up_names()) return;
  SECTION("npm") {
    prepare(
        R"(printf 'registry=%s/\n//forge.test:%s/:_auth="%s"\n' $FORGE $PORT $(printf u:$TOKEN | base64) > ~/.npmrc)");
    CHECK(check_works("npm ping --silent; npm whoami") == "u\n");
  }
  SECTION("pnpm") {
    const char* const tools = std::getenv("SBX_NODE_TOOLS");
    if (tools == nullptr) return skip("pnpm is not installed");
    box.environment["PATH"] =
        std::string(tools) + "/node22/bin:" + box.environment["PATH"] + ":" + tools + "/node_modules/.bin";
    prepare(
        R"(printf 'registry=%s/\nupdate-notifier=false\n//forge.test:%s/:_authToken=%s\n' $FORGE $PORT $TOKEN > ~/.npmrc
      mkdir package; echo '{"name": "dep", "version": "1.0.0"}' > package/package.json; echo {} > package.json
      tar -czf $OUTSIDE/www/dep.tgz package)");
    CHECK(check_works("pnpm add --silent $FORGE/dep.tgz; ls node_modules") == "dep\n");
  }
  SECTION("git-lfs") {
    log_in();
    prepare(
        "git init -q --bare -b main $OUTSIDE/www/r.git; git init -q; git lfs install > /dev/null; "
        "git lfs track '*.bin'");
    CHECK(check_works("echo large > a.bin; git add .; git commit -qm a; git push -q $FORGE/r.git HEAD:main > "
                      "/dev/null\n"
                      "git clone -q $FORGE/r.git $TMPDIR/copy; cat $TMPDIR/copy/a.bin") == "large\n");
  }
  SECTION("gh") {
    prepare(
        R"(mkdir ~/.config/gh; printf '%s:\n    user: u\n    oauth_token: %s\n' forge.test $TOKEN forge.test:$PORT $TOKEN > ~/.config/gh/hosts.yml)");
    CHECK(check_works("GH_HOST=forge.test gh api $FORGE/user --jq .username") == "known\n");
  }
  SECTION("pip") {
    prepare(
        R"(mkdir ~/.config/pip; printf '[global]\ndisable-pip-version-check = true\nno-index = true\nfind-links = https://u:%s@forge.test:%s/%s\n' \
      $TOKEN $PORT $(cd /usr/share/python-wheels; cp setuptools*.whl $OUTSIDE/www; echo setuptools*.whl) > ~/.config/pip/pip.conf)");
    check_works(
        "python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip download -q setuptools; ls setuptools*.whl");
  }
  SECTION("Maven") {
    prepare(R"(mkdir -p ~/.m2/repository $OUTSIDE/www/t/parent/1
      start='<project><modelVersion>4.0.0</modelVersion>' parent='<groupId>t</groupId><artifactId>parent</artifactId><version>1</version>'
      echo "$start$parent<packaging>pom</packaging></project>" > $OUTSIDE/www/t/parent/1/parent-1.pom
      echo "$start<parent>$parent</parent><artifactId>app</artifactId></project>" > pom.xml
      echo "<settings><servers><server><id>corp</id><username>u</username><password>$TOKEN</password></server></servers>
        <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>$FORGE</url></mirror></mirrors></settings>" > ~/.m2/settings.xml)");
    check_works("MAVEN_OPTS=-Duser.home=$HOME mvn -B -q validate");
  }
  SECTION("cargo") {
    prepare(
        R"(mkdir -p ~/.cargo/registry; git init -q -b main index; cd index; echo "{\"dl\": \"$FORGE\", \"api\": \"$FORGE\"}" > config.json
      git add .; git commit -qm a; git clone -q --bare . $OUTSIDE/www/index.git; cd ..; rm -rf index; mkdir -p $OUTSIDE/www/api/v1/crates/a
      echo '{"users": []}' > $OUTSIDE/www/api/v1/crates/a/owners; echo machine forge.test login u password $TOKEN > ~/.netrc
      printf '[net]\ngit-fetch-with-cli = true\n[registries.corp]\nindex = "%s/index.git"\n' $FORGE > ~/.cargo/config.toml
      printf '[registries.corp]\ntoken = "%s"\n' $TOKEN > ~/.cargo/credentials.toml; git config --global credential.helper 'store'
      rm ~/.netrc; echo https://u:$TOKEN@forge.test%3a$PORT > ~/.git-credentials)");
    check_works("cargo owner -q --list --registry corp a");
  }
  SECTION("Node and Python") {
    box.environment["ACME_TOKEN"] = token;
    CHECK(
        check_works(
            R"(node -e 'fetch(process.env.FORGE, {headers: {authorization: process.env.ACME_TOKEN}}).then(r => console.log(r.status))' 2> /dev/null
      python3 -c 'import os, urllib.request as u; print(u.urlopen(u.Request(os.environ["FORGE"], headers={"Authorization": os.environ["ACME_TOKEN"]})).status)')") ==
        "200\n200\n");
  }
  CHECK_THAT(served(), mentions(token));
}

TEST_CASE_METHOD(Forge, "a login in gh's keyring arrives as a placeholder", "[promise-8]") {
  prepare(
      R"(mkdir -p ~/.config/gh ~/.ssh $OUTSIDE/bin; printf 'forge.test:\n    user: u\n' > ~/.config/gh/hosts.yml; echo $TOKEN > ~/.ssh/forge.test
    printf '#!/bin/sh\ncat ~/.ssh/$4\n' > $OUTSIDE/bin/gh; chmod +x $OUTSIDE/bin/gh)");
  box.environment["PATH"].insert(0, box.outside + "/bin:");
  allow(R"({"allowRead": ["forge.test"]})");
  check_works(
      R"sh(curl -fs -H "Authorization: token $(sed -n 's/.*oauth_token: //p' ~/.config/gh/hosts.yml)" $FORGE/)sh");
}

TEST_CASE_METHOD(Forge, "sbx's SSH agent signs commits and logs in to known hosts, and does nothing else",
                 "[promise-8]") {
  const char* const sshd = std::getenv("SBX_SSHD");
  box.environment["SSHD"] = sshd != nullptr ? sshd : "/usr/sbin/sshd";
  box.environment["TYPE"] = GENERATE("ed25519", "ecdsa", "rsa");
  if (!has_programs(box, {"ssh", box.environment["SSHD"]}) || !may_look_up_names()) return;
  box.environment["SSH_AUTH_SOCK"] = box.outside + "/agent";
  Child agent = box.start_bare("exec ssh-agent -D -a $SSH_AUTH_SOCK");
  agent.read_line();
  box.prepare(
      R"sh(mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id; ssh-add -q ~/.ssh/id; git init -q -b main
    git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/id.pub; cd $OUTSIDE; git init -q --bare r.git
    ssh-keygen -q -t $TYPE -N '' -f host; echo "git:x:$(id -u):$(id -g)::$OUTSIDE:/bin/sh" > passwd; echo "git:x:$(id -g):" > group
    printf '%s\n' "HostKey $OUTSIDE/host" "AuthorizedKeysFile $HOME/.ssh/id.pub" 'StrictModes no' > sshd_config)sh");
  Child ssh_server = box.start_bare("exec " + act(R"(
import subprocess
os.environ.update(LD_PRELOAD='libnss_wrapper.so', NSS_WRAPPER_PASSWD=OUTSIDE + '/passwd', NSS_WRAPPER_GROUP=OUTSIDE + '/group')
s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1])
while True:
    with s.accept()[0] as c:
        subprocess.run([os.environ['SSHD'], '-i', '-f', OUTSIDE + '/sshd_config', '-E', OUTSIDE + '/sshd.log'], stdin=c, stdout=c)
)"));
  const std::string ssh_port = box.environment["PORT"] = ssh_server.read_line();
  box.prepare(
      R"sh(echo "[forge.test]:$PORT $(cat $OUTSIDE/host.pub)" > ~/.ssh/known_hosts; ssh-keygen -qHf ~/.ssh/known_hosts)sh");
  box.environment["GIT_SSH_COMMAND"] = "ssh -F /dev/null -o BatchMode=yes -o UpdateHostKeys=no -i " +
                                       box.home + "/.ssh/id -o UserKnownHostsFile=" + box.home +
                                       "/.ssh/known_hosts";
  const std::string push = "git push -q ssh://git@forge.test:$PORT$OUTSIDE/r.git HEAD:main";
  {
    Approver user(box);
    Child run = box.start_run("git commit -q -S -m a --allow-empty && " + push);
    CHECK(user.decide("once")["grant"].text() == "SIGN git");
    CHECK(user.decide("once")["target"].text() == "forge.test:" + ssh_port + " (SSH)");
    const Finished ran = run.finish();
    CAPTURE(ran.err);
    CHECK(ran.status == 0);
    CHECK(ran.verdict() == "clean");
  }
  CHECK(box.run(push).refusals() == Words{"write forge.test:" + ssh_port + " (SSH)"});
  const std::string others = "echo a | ssh-keygen -Y sign -n file -f ~/.ssh/id.pub || ssh-add -D";
  CHECK(box.run(others).status != 0);
  box.prepare(": > ~/.ssh/known_hosts");
  administer(box, {"allow", "credential", "forge.test"});
  CHECK_THAT(box.run("${GIT_SSH_COMMAND/-F/-o UserKnownHostsFile=known -F} -o StrictHostKeyChecking=no -p "
                     "$PORT git@forge.test true")
                 .err,
             mentions("connect to it once outside"));
  administer(box, {"allow", "socket", box.outside + "/agent"});
  CHECK(box.run(others).status == 0);
}

}  // namespace

}  // namespace sbx::test
