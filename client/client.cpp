#include "client/client.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <thread>

#include "platform/posix/envelope.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// Returns once a daemon listens, or another process is found to hold the lock.
void start_daemon(const Environment& environment, const std::string& programs) {
  constexpr int lock_is_taken = 1;
  Pipe errors = make_pipe();
  const pid_t child = spawn({programs + "/sbxd", "--detach"}, environment, {-1, -1, errors.write.get()});
  errors.write.close();
  const std::string said = read_all(errors.read.get(), 4096);
  int status = 0;
  // Where the caller ignores SIGCHLD there is no status to wait for, and trying to connect must tell.
  uninterrupted([&] { return ::waitpid(child, &status, 0); });
  if (WIFEXITED(status) && WEXITSTATUS(status) <= lock_is_taken) return;
  const bool lacks_library = said.find("shared librar") != std::string::npos;
  throw RpcError(
      Fault::disconnected,
      "cannot start the daemon: " + std::string(trim(said)) +
          (lacks_library ? "; install the package with that library: on Debian, libseccomp2 or libsqlite3-0"
                         : ""));
}

}  // namespace

Client::Client(Fd socket) : socket_(std::move(socket)) {}

std::optional<Client> Client::connect_if_running(Socket socket, const Environment& environment) {
  const std::string directory = runtime_directory(environment);
  const std::string path = socket_path(directory, socket);
  const bool is_missing = ::access(directory.c_str(), F_OK) != 0 && errno == ENOENT;
  if (!is_missing) check_private_directory(directory);
  Fd connection = try_connect(path);
  if (!connection && environment.contains("SBX_SANDBOX")) {
    throw RpcError(Fault::forbidden,
                   "this is inside the sandbox, which cannot reach the daemon; ask the user to run that in a "
                   "terminal of their own");
  }
  if (!connection && (errno == ENOENT || errno == ECONNREFUSED)) return std::nullopt;
  if (!connection) throw SystemError(errno, "cannot reach " + path);
  // The peer is whoever made the socket listen, and launchd runs as root.
  if (const uid_t owner = peer_of(connection.get()).user; owner != ::geteuid() && owner != 0)
    throw SystemError(EPERM, path + " is served by another user; remove it");
  Client client(std::move(connection));
  try {
    client.capabilities_ =
        Fields(client.call("hello", {{"protocol", protocol_version}, {"client", "libsbx " SBX_VERSION}}))
            .texts("capabilities");
  } catch (const RpcError& error) {
    // A daemon that was killed keeps its socket until its last thread has gone. Only an answer shows it
    // alive.
    if (error.fault() == Fault::disconnected) return std::nullopt;
    throw;
  }
  return client;
}

Client Client::connect(Socket socket, const Environment& environment, const std::string& programs) {
  using std::chrono::milliseconds;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  // The lock's holder may be a daemon that is starting, or one that is ending and must be replaced.
  for (milliseconds pause{0}; std::chrono::steady_clock::now() < deadline;
       pause = std::min(pause + milliseconds(10), milliseconds(200))) {
    if (auto client = connect_if_running(socket, environment)) {
      client->require_current();
      return std::move(*client);
    }
    std::this_thread::sleep_for(pause);
    start_daemon(environment, programs);
  }
  throw RpcError(Fault::disconnected, "a daemon holds the lock in " + runtime_directory(environment) +
                                          " but does not listen; end it with: pkill -x sbxd");
}

Client Client::connect_to_actions() {
  Fd socket = try_make_socket(AF_INET, SOCK_STREAM);
  check(socket.get(), "socket");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  // A back end without a network of its own cannot have the usual port.
  address.sin_port = htons(
      parse_number<std::uint16_t>(variable(current_environment(), "SBX_ACTION_PORT")).value_or(action_port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw RpcError(Fault::disconnected,
                   "actions are called from inside the sandbox, as in: sbxctl run -- sbxctl action NAME");
  return Client(std::move(socket));
}

bool Client::has(const std::string& capability) const { return contains(capabilities_, capability); }

void Client::require_current() const {
  if (std::ranges::all_of(capabilities, [this](const char* name) { return has(name); })) return;
  throw RpcError(Fault::unsupported_capability,
                 "the running daemon is older than this program; to replace it, run: sbxctl shutdown");
}

std::int64_t Client::send(std::string_view method, json::object params) {
  const std::string line = request_line(next_id_, method, std::move(params));
  if (line.size() > max_request_bytes)
    throw RpcError(Fault::limit_exceeded, "the request is larger than 16 MiB");
  try {
    send_all(fd(), line);
  } catch (const SystemError&) {
    // The daemon has closed the connection. The next read tells why, or that it has gone.
    ::shutdown(fd(), SHUT_WR);
  }
  return next_id_++;
}

void Client::fill() {
  // On the stack, each of its pages would be touched.
  const auto chunk = std::make_unique_for_overwrite<std::array<char, 65536>>();
  Envelope envelope(chunk->data(), chunk->size());
  const ssize_t size =
      uninterrupted([&] { return ::recvmsg(fd(), envelope.for_receiving(), receive_privately); });
  if (size <= 0)
    throw RpcError(Fault::disconnected, "the daemon has gone; the next command starts a new one");
  lines_.append({chunk->data(), static_cast<std::size_t>(size)});
  if (Fd attached = envelope.take_descriptor()) descriptors_.push_back(std::move(attached));
}

Fd Client::take_descriptor() {
  if (descriptors_.empty()) return {};
  Fd oldest = std::move(descriptors_.front());
  descriptors_.erase(descriptors_.begin());
  return oldest;
}

std::optional<Message> Client::parse_next() {
  while (const auto line = lines_.next()) {
    Message message = parse_message(*line);
    const bool about_connection = message.method.empty() && message.id.is_null();
    if (!about_connection) return message;
    if (message.error) throw RpcError(*message.error);
  }
  return std::nullopt;
}

std::optional<Message> Client::buffered() {
  if (kept_.empty()) return parse_next();
  Message message = std::move(kept_.front());
  kept_.pop_front();
  return message;
}

Message Client::receive() {
  for (;; fill()) {
    if (auto message = buffered()) return std::move(*message);
  }
}

json::object Client::call(std::string_view method, json::object params) {
  const std::int64_t id = send(method, std::move(params));
  for (;; fill()) {
    while (auto message = parse_next()) {
      if (message->id == id && message->error) throw RpcError(*message->error);
      if (message->id == id) return std::move(message->body);
      kept_.push_back(std::move(*message));
    }
  }
}

}  // namespace sbx
