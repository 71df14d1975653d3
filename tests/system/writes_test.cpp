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
  CHECK(box.run("touch ~/outside", box.policy(R"({"filesystem": {"allowWrite": ["~/outside"]}})")).status ==
        0);
}

TEST_CASE("no call changes an entry outside the writable roots", "[promise-2]") {
  const std::string call =
      GENERATE("open('new', 'w')", "open('file', 'a')", "os.open('file', O_RDWR)",
               "os.open('file', O_RDONLY | O_TRUNC)", "os.open('new', O_RDONLY | O_CREAT)",
               "os.open('.', O_WRONLY | O_TMPFILE)", "openat2('file', O_WRONLY)",
               "openat2('new', O_WRONLY | O_CREAT, 0o600)", "os.truncate('file', 0)", "os.mkdir('new')",
               "os.mkfifo('new')", "os.symlink('file', 'new')", "os.link('file', 'new')", "os.unlink('file')",
               "os.rmdir('folder')", "os.rename('file', 'new')", "exchange('file', 'folder')",
               "socket.socket(AF_UNIX).bind('new')",
               "os.open('new', O_WRONLY | O_CREAT, dir_fd=os.open('folder', O_PATH))",
               "open('/proc/self/fd/%d' % os.open('file', O_RDONLY), 'w')",
               "open('/dev/fd/%d' % os.open('file', O_PATH), 'w')", "open('/proc/self/cwd/new', 'w')",
               "open('/proc/self/root' + OUTSIDE + '/new', 'w')");
  Sandbox box;
  box.prepare(a_file_outside);
  check_refused(box, "os.chdir(OUTSIDE); " + call);
}

TEST_CASE("metadata outside the writable roots stays, also through a read-only descriptor", "[promise-2]") {
  const std::string call =
      GENERATE("os.chmod('file', 0o600)", "os.chmod(fd, 0o600)", "os.chmod('/proc/self/fd/%d' % fd, 0o600)",
               "os.chown('file', os.getuid(), -1)", "os.chown(fd, os.getuid(), -1)",
               "os.utime('file', (1, 1))", "os.utime(fd, (1, 1))", "os.utime('file')",
               "os.setxattr('file', 'user.new', b'v')", "os.setxattr(fd, 'user.new', b'v')",
               "os.removexattr('file', 'user.old')", "os.removexattr(fd, 'user.old')");
  Sandbox box;
  box.prepare(a_file_outside);
  box.bare(act("os.setxattr(OUTSIDE + '/file', 'user.old', b'v')"));
  const Finished ran = check_refused(box, "os.chdir(OUTSIDE); fd = os.open('file', O_RDONLY); " + call);
  CHECK(ran.refusals() == Words{"write " + box.outside + "/file"});
}

TEST_CASE("links and renames carry no write out of the workspace", "[promise-2]") {
  const std::string call = GENERATE(
      "open('to-file', 'w')", "open('to-folder/new', 'w')", "open('dangling', 'w')", "open('chain', 'w')",
      "open('to-folder/../new', 'w')", "open('../outside/new', 'w')", "os.chmod('to-file', 0o600)",
      "os.link(OUTSIDE + '/file', 'hard')", "os.link('own', OUTSIDE + '/hard')",
      "link_descriptor(os.open('to-file', O_RDONLY), 'hard')", "os.rename('own', OUTSIDE + '/file')",
      "os.rename(OUTSIDE + '/file', 'taken')", "exchange('own', OUTSIDE + '/file')");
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
    fd = libc.open(path, O_WRONLY | O_CREAT, 0o600)
    opened, refused = opened + (fd >= 0), refused + (fd < 0)
    libc.close(fd)
)"));
  CHECK(ran.out == "ok\n");
  CHECK_FALSE(exists(box.outside + "/f"));
}

TEST_CASE("the kernel's own error comes first and is no violation", "[promise-3][promise-4]") {
  Sandbox box;
  box.prepare(R"(mkdir ~/.ssh; cd "$OUTSIDE"; echo kept > file; mkdir folder; mkdir -m 555 closed)");
  check_as_bare(box,
                act("open(HOME + '/.ssh/missing')") + ";" + act("os.mkdir(OUTSIDE + '/folder')") + ";" +
                    act("os.unlink(OUTSIDE + '/missing')") + ";" +
                    act("open(OUTSIDE + '/missing/new', 'w')") + ";" + act("open(OUTSIDE + '/file', 'x')") +
                    ";" + act("open(OUTSIDE + '/file/new', 'w')") + ";" +
                    act("open(OUTSIDE + '/folder', 'w')") + ";" + act("open(OUTSIDE + '/closed/new', 'w')") +
                    R"(; mkdir -p "$PWD/a/b")",
                "ENOENT\nEEXIST\nENOENT\nENOENT\nEEXIST\nENOTDIR\nEISDIR\nEACCES\n");
}

TEST_CASE("denyDelete leaves writing and takes removing", "[promise-2]") {
  const std::string call = GENERATE("os.unlink('data/file')", "os.rename('data/file', 'moved')",
                                    "os.rename('own', 'data/file')", "os.rename('data', 'moved')");
  Sandbox box;
  box.prepare("mkdir data; touch data/file own");
  const Words options = box.policy(R"({"filesystem": {"denyDelete": ["data"]}})");
  check_allowed(box, "open('data/file', 'w'); open('data/new', 'w')", options);
  CHECK(check_refused(box, call, "EACCES", options).result["violations"][0]["operation"].text() == "delete");
}

TEST_CASE("caches and the temporary directory are writable, and sharedTemp can be turned off",
          "[promise-3]") {
  Sandbox box;
  const std::string shared = "os.open('/tmp', O_WRONLY | O_TMPFILE)";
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

}  // namespace
}  // namespace sbx::test
