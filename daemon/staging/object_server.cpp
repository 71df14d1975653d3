#include "daemon/staging/object_server.hpp"

#include <array>

#include "platform/posix/files.hpp"
#include "platform/supervision/supervision.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

FileRules without_writing(const FileRules& files) {
  std::vector<FileRule> rules = files.list();
  for (FileRule& rule : rules) {
    if (rule.effect == Effect::allow && rule.pattern != "/dev/null") rule.access = Access::read;
  }
  return FileRules(std::move(rules));
}

}  // namespace

struct ObjectServer::Pipes {
  Pipe requests = make_pipe();
  Pipe replies = make_pipe();
  std::string unread;
  Clock::time_point deadline = Clock::now() + std::chrono::seconds(10);

  bool fill() {
    std::array<char, 65536> chunk;
    const std::int64_t left = -milliseconds_since(deadline);
    const bool is_ready = left > 0 && await_readable({replies.read.get()}, static_cast<int>(left)).front();
    const ssize_t size = is_ready ? ::read(replies.read.get(), chunk.data(), chunk.size()) : 0;
    if (size > 0) unread.append(chunk.data(), static_cast<std::size_t>(size));
    if (size <= 0) deadline = {};
    return size > 0;
  }

  std::optional<UserHistory::Object> read(const std::string& id) {
    constexpr std::size_t largest = std::size_t{16} << 20U;
    const std::string request = id + "\n";
    if (Clock::now() > deadline ||
        ::write(requests.write.get(), request.data(), request.size()) != std::ssize(request))
      return std::nullopt;
    while (unread.find('\n') == std::string::npos) {
      if (unread.size() > largest || !fill()) return std::nullopt;
    }
    // "ID TYPE SIZE", or "ID missing".
    const std::vector<std::string> head = split(unread.substr(0, unread.find('\n')), ' ');
    unread.erase(0, unread.find('\n') + 1);
    const auto size = head.size() == 3 ? parse_number<std::size_t>(head[2]) : std::nullopt;
    if (size > largest) deadline = {};
    while (size && unread.size() <= *size) {
      if (!fill()) return std::nullopt;
    }
    if (!size) return std::nullopt;
    UserHistory::Object object{head[1], unread.substr(0, *size)};
    unread.erase(0, *size + 1);
    return object;
  }
};

ObjectServer::ObjectServer(EventLoop& loop, Children& children, SessionSandbox& sandbox, const Policy& policy,
                           const Environment& environment, const std::string& git_directory)
    : pipes_(std::make_shared<Pipes>()),
      attempt_(loop, children, sandbox,
               {.input = pipes_->requests.read.get(), .output = pipes_->replies.write.get()}) {
  pipes_->requests.read.close();
  pipes_->replies.write.close();
  set_nonblocking(pipes_->requests.write.get());
  NetworkRules offline;
  offline.mode = NetworkMode::off;
  // The configuration may hold a secret, and objects can be read without it.
  attempt_.observe({.redaction = [this](const report::Redaction& wanted) {
    attempt_.send(order::Release{wanted.ticket, false});
  }});
  attempt_.confine(order_line(order::Confine{{without_writing(policy.files), offline}}));
  attempt_.send(order::Launch{
      .words = {"git", "--no-replace-objects", "--git-dir", git_directory, "cat-file", "--batch"},
      .environment = {{"PATH", variable(environment, "PATH")},
                      {"GIT_NO_LAZY_FETCH", "1"},
                      {"GIT_CONFIG_NOSYSTEM", "1"}},
      .directory = "/"});
}

UserHistory::Reader ObjectServer::reader() const {
  return [pipes = pipes_](const std::string& id) { return pipes->read(id); };
}

}  // namespace sbx
