#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "platform/posix/byte_mover.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/tree/process_tree.hpp"
#include "policy/lists.hpp"
#include "tests/catch.hpp"

// What each system implements in its own way must behave the same.
namespace sbx {
namespace {

bool closes_on_exec(const Fd& fd) { return ::fcntl(fd.get(), F_GETFD) == FD_CLOEXEC; }

/// Adopting orphans and reaping change a process for good, so it is a child that tries them.
bool holds_in_a_child(bool (*trial)()) {
  const pid_t child = check(::fork(), "fork");
  if (child == 0) ::_exit(trial() ? EXIT_SUCCESS : EXIT_FAILURE);
  return wait_for(child) == 0;
}

bool finds_and_outlives_an_orphan() {
  adopt_orphans();
  const TreeWatch tree;
  Pipe input = make_pipe();
  const pid_t shell =
      spawn({"/bin/sh", "-c", "cat <&3 &"}, {{"PATH", "/usr/bin:/bin"}}, {-1, -1, -1, input.read.get()});
  bool shell_ended = false;
  const auto reap = [&] { return tree.reap([&](pid_t child, int) { shell_ended |= child == shell; }); };
  while (reap() && !shell_ended) await_readable({tree.fd()}, -1);
  const bool found = reap() && descendants().size() == 1;
  input.write.close();
  while (reap()) await_readable({tree.fd()}, -1);
  return found && descendants().empty();
}

TEST_CASE("packets keep their bounds and their descriptors, and end with their sender") {
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  CHECK(closes_on_exec(ours));
  CHECK(!receive_packet(ours.get(), MSG_DONTWAIT));
  const Pipe pipe = make_pipe();
  const std::string long_one(2000, 'x');
  REQUIRE(send_packet(theirs.get(), "a"));
  REQUIRE(send_packet(theirs.get(), long_one, pipe.read.get()));
  REQUIRE(send_packet(theirs.get(), "bc"));
  theirs.close();

  const Packet first = receive_packet(ours.get()).value();
  const Packet second = receive_packet(ours.get()).value();
  const Packet third = receive_packet(ours.get()).value();
  CHECK((first.bytes == "a" && !first.fd));
  CHECK(second.bytes == long_one);
  CHECK(closes_on_exec(second.fd));
  write_all(pipe.write.get(), "through");
  CHECK(read_all(second.fd.get(), 7) == "through");
  CHECK((third.bytes == "bc" && !third.fd));
  CHECK(!receive_packet(ours.get()));
  CHECK(!send_packet(ours.get(), "to nobody"));
}

TEST_CASE("a sender of packets waits for a reader that is behind") {
  constexpr int count = 2000;
  auto pair = make_socket_pair(SOCK_SEQPACKET);
  const auto packet_for = [](int number) { return std::to_string(number).append(1000, '.'); };
  std::thread sender([&] {
    for (int i = 0; i < count; ++i) send_packet(pair.second.get(), packet_for(i));
    pair.second.close();
  });
  int in_order = 0;
  while (const auto packet = receive_packet(pair.first.get())) {
    if (packet->bytes == packet_for(in_order)) ++in_order;
  }
  sender.join();
  CHECK(in_order == count);
}

TEST_CASE("a socket with a long path is reached, and knows its peer") {
  std::string top = "/tmp/sbx-test-XXXXXX";
  REQUIRE(::mkdtemp(top.data()) != nullptr);
  const std::string folder = top + "/" + std::string(200, 'd');
  make_private_directory(folder);
  const std::string before = current_directory();
  const Fd listener = listen_at(folder + "/socket");
  const Fd client = try_connect(folder + "/socket");
  const Fd server = try_accept(listener.get());
  remove_tree(top);
  REQUIRE((client && server));
  CHECK(current_directory() == before);
  CHECK((closes_on_exec(listener) && closes_on_exec(client) && closes_on_exec(server)));
  CHECK(peer_of(server.get()).user == ::geteuid());
  CHECK(peer_of(server.get()).process == ::getpid());
}

TEST_CASE("waiting for events works on devices, and passes over negative descriptors") {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  const Pipe pipe = make_pipe();
  std::array<pollfd, 4> sources{{{nothing.get(), POLLIN, 0},
                                 {pipe.read.get(), POLLIN, 0},
                                 {-1, POLLIN, 0},
                                 {pipe.write.get(), POLLOUT, 0}}};
  CHECK(await_events(sources, -1) == 2);
  CHECK(sources[0].revents == POLLIN);
  CHECK(sources[1].revents == 0);
  CHECK(sources[2].revents == 0);
  CHECK(sources[3].revents == POLLOUT);
}

TEST_CASE("a spawned program has only the descriptors that it was given") {
  const Pipe pipe = make_pipe();
  const Fd leaky(::fcntl(pipe.write.get(), F_DUPFD, 20));
  const auto has = [&](int fd) {
    const std::vector<std::string> words{"/bin/sh", "-c", "test -e /dev/fd/" + std::to_string(fd)};
    return wait_for(spawn(words, {}, {-1, -1, -1, leaky.get()})) == 0;
  };
  CHECK(has(3));
  CHECK(!has(leaky.get()));
}

TEST_CASE("a byte mover takes no more than its limit, and sees the end") {
  auto [source, from] = make_socket_pair(SOCK_STREAM);
  auto [to, sink] = make_socket_pair(SOCK_STREAM);
  for (const int fd : {from.get(), to.get()}) set_nonblocking(fd);
  ByteMover mover;
  CHECK(!mover.fill(from.get(), 4));
  send_all(source.get(), "abcdef");
  source.close();
  for (const std::size_t expected : {4U, 2U, 0U}) {
    CHECK(mover.fill(from.get(), 4).value() == expected);
    CHECK(mover.empty_into(to.get()));
  }
  to.close();
  CHECK(read_all(sink.get()) == "abcdef");
}

TEST_CASE("an orphan stays in its tree until it ends") {
  CHECK(holds_in_a_child(finds_and_outlives_an_orphan));
}

TEST_CASE("a spared child is no descendant") {
  Pipe input = make_pipe();
  const pid_t child = spawn({"/bin/cat"}, {}, {input.read.get(), -1, -1});
  CHECK(contains(descendants(), child));
  CHECK(!contains(descendants([&](pid_t other) { return other == child; }), child));
  input.write.close();
  wait_for(child);
}

}  // namespace
}  // namespace sbx
