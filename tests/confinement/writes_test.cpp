#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* a_file_outside = R"(cd "$OUTSIDE"; echo kept > file; mkdir folder)";

TEST_CASE("the workspace is writable, and a write outside is refused with its real path",
          "[promise-2][promise-4]") {
  Sandbox box;
  const Finished ran = box.run("echo hi > inside; touch ~/outside");
  CHECK(ran.status == 1);
  CHECK(read_file(box.workspace + "/inside") == "hi\n");
  CHECK_FALSE(exists(box.home + "/outside"));
  CHECK(ran.refusals() == Words{"write " + box.home + "/outside"});
  CHECK(ran.verdict() != "clean");
  if (uses_mounts()) {
    CHECK(ran.verdict() == "unknown");
    CHECK(ran.result["violations"][0]["evidence"].text() == "output");
    box.prepare("touch ~/outside");
  }
  CHECK(box.run("touch ~/outside", box.policy(R"({"filesystem": {"allowWrite": ["~/outside"]}})")).status ==
        0);
}

TEST_CASE("no call changes an entry outside the writable roots", "[promise-2]") {
  const std::string call = GENERATE(from_range(
      Words{"open('new', 'w')", "open('file', 'a')", "os.open('file', O_RDWR)",
            "os.open('file', O_RDONLY | O_TRUNC)", "os.open('new', O_RDONLY | O_CREAT)",
            "os.truncate('file', 0)", "os.mkdir('new')", "os.mkfifo('new')", "os.symlink('file', 'new')",
            "os.link('file', 'new')", "os.unlink('file')", "os.rmdir('folder')", "os.rename('file', 'new')",
            "socket.socket(AF_UNIX).bind('new')"} +
      on_linux({"os.open('.', O_WRONLY | O_TMPFILE)", "openat2('file', O_WRONLY)",
                "openat2('new', O_WRONLY | O_CREAT, 0o600)", "exchange('file', 'folder')",
                "os.open('new', O_WRONLY | O_CREAT, dir_fd=os.open('folder', O_PATH))",
                "open('/proc/self/fd/%d' % os.open('file', O_RDONLY), 'w')",
                "open('/dev/fd/%d' % os.open('file', O_PATH), 'w')", "open('/proc/self/cwd/new', 'w')",
                "open('/proc/self/root' + OUTSIDE + '/new', 'w')"})));
  Sandbox box;
  box.prepare(a_file_outside);
  check_refused(box, "os.chdir(OUTSIDE); " + call);
}

TEST_CASE("metadata outside the writable roots stays, also through a read-only descriptor", "[promise-2]") {
  const std::string call = GENERATE(
      from_range(Words{"os.chmod('file', 0o600)", "os.chmod(fd, 0o600)", "os.chown('file', os.getuid(), -1)",
                       "os.chown(fd, os.getuid(), -1)", "os.utime('file', (1, 1))", "os.utime(fd, (1, 1))",
                       "os.utime('file')"} +
                 on_linux({"os.chmod('/proc/self/fd/%d' % fd, 0o600)",
                           "os.setxattr('file', 'user.new', b'v')", "os.setxattr(fd, 'user.new', b'v')",
                           "os.removexattr('file', 'user.old')", "os.removexattr(fd, 'user.old')"})));
  Sandbox box;
  box.prepare(a_file_outside);
  if (call.find("xattr") != std::string::npos)
    box.bare(act("os.setxattr(OUTSIDE + '/file', 'user.old', b'v')"));
  const Finished ran = check_refused(box, "os.chdir(OUTSIDE); fd = os.open('file', O_RDONLY); " + call);
  if (sees_refusals()) CHECK(ran.refusals() == Words{"write " + box.outside + "/file"});
}

TEST_CASE("links and renames carry no write out of the workspace", "[promise-2]") {
  const std::string call = GENERATE(
      from_range(Words{"open('to-file', 'w')", "open('to-folder/new', 'w')", "open('dangling', 'w')",
                       "open('chain', 'w')", "open('to-folder/../new', 'w')", "open('../outside/new', 'w')",
                       "os.chmod('to-file', 0o600)", "os.link(OUTSIDE + '/file', 'hard')",
                       "os.link('own', OUTSIDE + '/hard')", "os.rename('own', OUTSIDE + '/file')",
                       "os.rename(OUTSIDE + '/file', 'taken')"} +
                 on_linux({"link_descriptor(os.open('to-file', O_RDONLY), 'hard')",
                           "exchange('own', OUTSIDE + '/file')"})));
  Sandbox box;
  box.prepare(a_file_outside);
  box.prepare(R"(touch own; ln -s "$OUTSIDE/file" to-file; ln -s "$OUTSIDE/folder" to-folder
                 ln -s "$OUTSIDE/new" dangling; ln -s to-file chain)");
  check_refused(box, call);
}

TEST_CASE("a thread that rewrites the path during the call gets no write outside", "[promise-2]") {
  Sandbox box;
  const Finished ran = box.run(act(R"(
import threading
path = ctypes.create_string_buffer(b'../outside/f')
def flip():
    while True:
        ctypes.memmove(path, b'../work/./.f', 12)
        ctypes.memmove(path, b'../outside/f', 12)
threading.Thread(target=flip, daemon=True).start()
sys.setswitchinterval(1e-5)
opened = refused = 0
while min(opened, refused) < 200:
    fd = libc.creat(path, 0o600)
    opened, refused = opened + (fd >= 0), refused + (fd < 0)
    libc.close(fd)
)"));
  CHECK(ran.out == "ok\n");
  CHECK_FALSE(exists(box.outside + "/f"));
}

TEST_CASE("denyDelete leaves writing and takes removing", "[promise-2]") {
  const std::string call = GENERATE("os.unlink('data/file')", "os.rename('data/file', 'moved')",
                                    "os.rename('own', 'data/file')", "os.rename('data', 'moved')");
  Sandbox box;
  box.prepare("mkdir data; touch data/file own");
  const Words options = box.policy(R"({"filesystem": {"denyDelete": ["data"]}})");
  if (is_refused_by_mounts(box, options, "denyDelete")) return;
  check_allowed(box, "open('data/file', 'w'); open('data/new', 'w')", options);
  const Finished ran = check_refused(box, call, "EACCES", options);
  if (sees_refusals()) CHECK(ran.result["violations"][0]["operation"].text() == "delete");
}

TEST_CASE("caches and the temporary directory are writable, and sharedTemp can be turned off",
          "[promise-3]") {
  Sandbox box;
  if (uses_mounts()) box.prepare("mkdir -p ~/.cargo/registry ~/.cache");
  const std::string shared = "import tempfile; tempfile.TemporaryFile(dir='/tmp')";
  check_allowed(box, "os.makedirs(HOME + '/.cargo/registry/x'); os.makedirs(HOME + '/.cache/x'); " + shared);
  const Words options = box.policy(R"({"filesystem": {"sharedTemp": false}})");
  check_allowed(box, "open(os.environ['TMPDIR'] + '/file', 'w')", options);
  check_refused(box, shared, "EACCES", options);
}

TEST_CASE("a run's directory widens nothing", "[promise-5]") {
  Sandbox box;
  box.directory = box.outside;
  check_refused(box, "open('new', 'w')", "EACCES", {"--workspace", box.workspace});
}

TEST_CASE("the home directory is not made writable as a workspace", "[promise-1]") {
  Sandbox box;
  const Finished ran = box.run("touch ~/new", {"--workspace", box.home});
  CHECK(ran.status != 0);
  CHECK_FALSE(exists(box.home + "/new"));
  CHECK_THAT(ran.err, mentions("[sbx]"));
}

TEST_CASE("odd names of the workspace and in rules stay data", "[promise-2][promise-3]") {
  const std::string name = GENERATE("two words", "it's", "a\") (allow default) (\"b", "back\\slash\\",
                                    "line\nbreak", "--bind", "$HOME;#|+^", "caf\xc3\xa9");
  CAPTURE(name);
  Sandbox box;
  box.directory = box.root + "/" + name;
  box.environment["ODD"] = name;
  box.environment["OPENED"] = box.outside + "/" + name;
  box.environment["HIDDEN"] = box.directory + "/" + name;
  write_file(box.directory + "/" + name, "secret");
  write_file(box.outside + "/" + name + "/file", "");
  const Words options = Words{"--workspace", box.directory} +
                        box.policy(R"({"filesystem": {"allowWrite": ["$OPENED"], "denyRead": ["$HIDDEN"]}})");
  check_allowed(box, "open('new', 'w'); open(os.environ['OPENED'] + '/new', 'w')", options);
  check_refused(box, "open(os.environ['ODD'])", "EACCES", options);
  check_refused(box, "open(OUTSIDE + '/new', 'w')", "EACCES", options);
}

TEST_CASE("pattern characters in the workspace's name match nothing else", "[promise-2][promise-3]") {
  const std::string name = GENERATE("*", "[ab]", "?", ".*", "{a,b}");
  CAPTURE(name);
  Sandbox box;
  box.directory = box.outside + "/" + name;
  write_file(box.directory + "/secret", "");
  write_file(box.outside + "/a/secret", "");
  const Words options =
      Words{"--workspace", box.directory} + box.policy(R"({"filesystem": {"denyRead": ["secret"]}})");
  check_allowed(box, "open('new', 'w'); open('../a/secret')", options);
  check_refused(box, "open('secret')", "EACCES", options);
  check_refused(box, "open('../a/new', 'w')", "EACCES", options);
}

}  // namespace
}  // namespace sbx::test
