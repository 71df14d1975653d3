#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

// Each puts an installation in $PREFIX.
constexpr const char* unpack_tree = R"(tar -C "$PREFIX" -xf "$PACKAGES/tree.tar")";
constexpr const char* unpack_tarball =
    R"(tar -C "$PREFIX" --strip-components=1 -xf "$PACKAGES"/sbx-*-linux-*.tar.gz)";
constexpr const char* unpack_debian =
    R"(dpkg-deb -x "$PACKAGES"/*.deb ~/root; cp -a ~/root/usr/. "$PREFIX"; rm -r ~/root)";

void install(Sandbox& box, const std::string& prefix, const std::string& unpack) {
  box.environment["PACKAGES"] = stage().tools;
  box.environment["PREFIX"] = prefix;
  box.environment["PATH"].insert(0, prefix + "/bin:");
  box.prepare("mkdir -p \"$PREFIX\"; " + unpack);
}

/// The output of shell text that must succeed and complain of nothing.
std::string output_of(Sandbox& box, const std::string& text) {
  const Finished ran = box.bare("set -eo pipefail\n" + text);
  CAPTURE(text, ran.out);
  CHECK(ran.err.empty());
  CHECK(ran.status == 0);
  return ran.out;
}

TEST_CASE("each package runs a command and refuses a write") {
  const std::string unpack = GENERATE(unpack_tree, unpack_tarball, unpack_debian);
  Words options = GENERATE(Words{}, Words{"--backend", "bubblewrap"});
  CAPTURE(unpack, options);
  Sandbox box;
  install(box, box.home + "/.local", unpack);
  const Finished ran = box.run(R"(echo made > file && cat file; touch "$OUTSIDE/file")", options);
  CHECK(ran.out == "made\n");
  CHECK(ran.refusals() == Words{"write " + box.outside + "/file"});
  CHECK_FALSE(exists(box.outside + "/file"));
  CHECK(output_of(box, "readlink /proc/" + std::to_string(box.daemon()) + "/exe") ==
        box.home + "/.local/bin/sbxd\n");
}

TEST_CASE("each package's programs are out of reach in a writable place") {
  const std::string unpack = GENERATE(unpack_tree, unpack_tarball, unpack_debian);
  CAPTURE(unpack);
  Sandbox box;
  install(box, box.workspace + "/my tools", unpack);
  const std::string fingerprint = R"(cd "$PREFIX/bin"; stat -c '%i %a' sbx*; cksum sbx*)";
  const std::string before = output_of(box, fingerprint);
  const Finished ran = box.run(R"(cd "$PREFIX/bin"; echo new > other && echo made
    for program in sbxd sbxctl sbx-top sbx-warden sbx-bubblewrap; do
      chmod 0 $program || mv other $program || mv $program moved || rm -f $program || echo kept
    done
    mv "$PREFIX/bin" "$PREFIX/moved" || mv "$PREFIX" "$PREFIX moved" || echo kept)");
  CHECK(ran.out == "made\nkept\nkept\nkept\nkept\nkept\nkept\n");
  CHECK(ran.verdict() == "denied");
  CHECK(output_of(box, fingerprint) == before);
}

TEST_CASE("each package has the man pages and completions and schema and licence") {
  const std::string unpack = GENERATE(unpack_tree, unpack_tarball, unpack_debian);
  CAPTURE(unpack);
  Sandbox box;
  install(box, box.home + "/.local", unpack);
  for (const std::string page : {"sbxctl", "sbxd", "sbx-warden", "sbx-bubblewrap", "sbx-policy"})
    CHECK_THAT(output_of(box, R"(man --warnings -M "$PREFIX/share/man" )" + page),
               mentions(page) && mentions(" - "));
  output_of(box, R"(cd "$PREFIX/share"
    sbxctl completion bash | cmp - bash-completion/completions/sbxctl
    sbxctl completion zsh | cmp - zsh/*/_sbxctl
    sbxctl completion fish | cmp - fish/vendor_completions.d/sbxctl.fish
    cd doc/sbx
    jq -e .properties.filesystem policy/policy.schema.json
    test -s docs/install.md -a -s protocol/openrpc.json -a -x docs/examples/reviewer
    grep Apache-2.0 copyright)");
}

TEST_CASE("the man pages name every option of the daemon and every key of a policy") {
  Sandbox box;
  install(box, box.home + "/.local", unpack_tree);
  const auto check_named = [&](const std::string& page, const std::string& listing) {
    const std::string text = output_of(box, R"(MANWIDTH=999 man -M "$PREFIX/share/man" )" + page);
    const Words names = split(trim(output_of(box, listing)), '\n');
    CHECK(names.size() > 2);
    for (const std::string& name : names) CHECK_THAT(text, mentions("\n       " + name));
  };
  check_named("sbxd", "sbxd --help | grep -oE -e '--[a-z-]+'");
  check_named("sbx-policy", R"(cd "$PREFIX/share/doc/sbx/policy"
    jq -r '.properties | keys[]' policy.schema.json | grep -vF '$schema')");
}

TEST_CASE("the tarball needs only libc and libseccomp and SQLite and OpenSSL and ncurses") {
  Sandbox box;
  install(box, box.home + "/sbx", unpack_tarball);
  CHECK(output_of(box, R"(objdump -p "$PREFIX"/bin/* | awk '/NEEDED|R(UN)?PATH/ { print $2 }' |
                          grep -vE '^(libm\.|ld-linux)' | sort -u)") ==
        "libc.so.6\nlibcrypto.so.3\nlibncursesw.so.6\nlibseccomp.so.2\nlibsqlite3.so.0\nlibssl.so."
        "3\nlibtinfo.so.6\n");
}

TEST_CASE("a run goes on while the tarball is unpacked over its programs") {
  Sandbox box;
  install(box, box.home + "/sbx", unpack_tarball);
  Child command = box.start_run(R"(echo ready; read; echo done; touch "$OUTSIDE/file")");
  REQUIRE(command.read_line() == "ready");
  box.prepare(unpack_tarball);
  CHECK(box.run("echo later").out == "later\n");
  const Finished ran = command.finish("\n");
  CHECK(ran.out == "done\n");
  CHECK(ran.refusals() == Words{"write " + box.outside + "/file"});
}

TEST_CASE("uninstalling waits for commands and removes the service and keeps the user's files") {
  Sandbox box;
  install(box, box.home + "/.local", unpack_tree);
  box.prepare("mkdir -p ~/.config/sbx; echo {} > ~/.config/sbx/policy.json; touch ~/.local/bin/other");
  // With no manager to reach, this only writes the units.
  box.ctl({"service", "install"});
  REQUIRE(exists(box.home + "/.config/systemd/user/sbx.service"));
  Child command = box.start_run("echo ready; read");
  REQUIRE(command.read_line() == "ready");
  CHECK_THAT(box.bare("~/.local/lib/sbx/uninstall").err, mentions("nothing was removed"));
  CHECK(command.finish("\n").status == 0);
  output_of(box, "~/.local/lib/sbx/uninstall");
  CHECK(output_of(box, "cd; find .config .local -path .local/state -prune -o ! -type d -print") ==
        ".config/sbx/policy.json\n.local/bin/other\n");
  CHECK(exists(box.home + "/.local/state/sbx/ledger.db"));
}

TEST_CASE("the example builds against the installed library and runs a command") {
  Sandbox box;
  install(box, box.home + "/my sbx", unpack_tarball);
  box.prepare(R"(cd "$PREFIX/share/doc/sbx/examples/client"
    cmake -B ~/build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build ~/build >&2
    cd "$PREFIX/include/sbx"
    find . -name '*.hpp' -printf '#include "%P"\n' | c++ -std=c++20 -I. -MM -xc++ -)");
  const Finished ran = box.bare(R"(~/build/sbx-example 'echo hello; touch "$OUTSIDE/file"')");
  CHECK(ran.status == 1);
  CHECK(ran.out == "hello\n");
  CHECK_THAT(ran.err, mentions("refused: write " + box.outside + "/file\n"));
}

TEST_CASE("the Debian package passes lintian") {
  Sandbox box;
  box.environment["PACKAGES"] = stage().tools;
  CHECK(output_of(box, R"(LC_ALL=C.UTF-8 lintian --fail-on error,warning "$PACKAGES"/*.deb)").empty());
}

TEST_CASE("the Debian package names its libraries and brings units that nothing enables") {
  Sandbox box;
  install(box, box.home + "/usr", unpack_debian);
  CHECK(output_of(box, R"(dpkg-deb -f "$PACKAGES"/*.deb Depends Recommends | sed 's/ ([^)]*)//g')") ==
        "Depends: libc6, libncursesw6, libseccomp2, libsqlite3-0, libssl3, libtinfo6\nRecommends: "
        "bubblewrap\n");
  CHECK(output_of(box, R"(dpkg-deb --ctrl-tarfile "$PACKAGES"/*.deb | tar -t)") ==
        "./\n./control\n./md5sums\n");
  box.directory = box.home + "/usr/lib/systemd/user";
  CHECK(output_of(box, "ls") == "sbx-approver.service\nsbx.service\nsbx.socket\n");
  const std::string units = output_of(box, "cat ./*");
  CHECK_THAT(units, mentions("ExecStart=\"/usr/bin/sbxd\"") && mentions("ListenStream=%t/sbx/admin.sock\n"));
  CHECK_THAT(units, !mentions("@"));
}

TEST_CASE("the formula names the source archive and its checksum") {
  Sandbox box;
  box.directory = stage().tools;
  const std::string archive = "sbx-" SBX_VERSION ".tar.gz";
  const std::string formula = read_file(stage().tools + "/sbx.rb");
  CHECK_THAT(formula, mentions("url \"file:///") && mentions("/" + archive + "\"\n"));
  CHECK_THAT(formula, mentions("sha256 \"" + output_of(box, "sha256sum " + archive).substr(0, 64) + "\"\n"));
  const std::string files = output_of(box, "tar -tf " + archive);
  CHECK_THAT(files, mentions("sbx-" SBX_VERSION "/CMakeLists.txt\n") && mentions("/LICENSE\n"));
  CHECK_THAT(files, !mentions("/build/"));
}

}  // namespace
}  // namespace sbx::test
