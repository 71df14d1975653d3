#include "platform/darwin/seatbelt_run.hpp"

#include <fcntl.h>
#include <netinet/in.h>

#include <array>
#include <stdexcept>

#include "platform/darwin/log_stream.hpp"
#include "platform/darwin/seatbelt_host.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/seatbelt/launch.hpp"
#include "platform/seatbelt/log_entry.hpp"
#include "platform/supervisor/reaper.hpp"
#include "platform/tree/darwin/tree_marks.hpp"
#include "policy/text.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {
namespace {

constexpr int log_pipe = supervisor_fd::first_extra;

/// It is read once, and a supervisor may prepare several times.
const std::string& run_tag() {
  static const std::string tag = read_all(log_pipe, LogStream::tag_size);
  return tag;
}

/// A port on loopback that the system has chosen.
struct Door {
  Door() : listener(check(::socket(AF_INET, SOCK_STREAM, 0), "socket")) {
    check(::fcntl(listener.get(), F_SETFD, FD_CLOEXEC), "fcntl");
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = write_endpoint({*IpAddress::parse("127.0.0.1"), 0}, AF_INET, storage);
    check(::bind(listener.get(), address, size), "cannot take a port on 127.0.0.1 for the proxy");
    check(::listen(listener.get(), SOMAXCONN), "listen");
    check(::getsockname(listener.get(), address, &size), "getsockname");
    port = read_endpoint(address, size).value().port;
  }

  Fd listener;
  std::uint16_t port = 0;
};

class SeatbeltRun final : public Enforcer {
 public:
  SeatbeltRun(DaemonLink& link, const Confinement& given, const Confinement& enforced,
              std::vector<Bridge::Port> ports)
      : link_(link), given_(given), enforced_(enforced), bridge_(link, std::move(ports), find_caller) {
    set_nonblocking(log_pipe);
  }

  /// A profile cannot be changed. Only the proxy follows new rules.
  bool follow(const Confinement& confinement) override { return !seatbelt::gives_more(given_, confinement); }

  void release(const order::Release& release) override { bridge_.release(release); }

  void settle(report::Exited& exited) override {
    read_log();
    if (exited.wait_status == 0 || std::exchange(failed_, true)) return;
    for (Violation& violation : std::exchange(if_failed_, {}))
      link_.send(report::Refused{std::move(violation)});
    using Clock = std::chrono::steady_clock;
    // The log is a little behind, and a failure is where its lines matter.
    constexpr std::chrono::milliseconds longest_wait{200};
    constexpr int pause_milliseconds = 20;
    const std::int64_t before = reported_;
    for (const auto end = Clock::now() + longest_wait; log_ >= 0 && Clock::now() < end; read_log()) {
      if (!await_readable({log_}, pause_milliseconds)[0] && reported_ > before) return;
    }
  }

  [[nodiscard]] std::vector<int> sources() const override {
    std::vector<int> all = bridge_.sources();
    all.push_back(log_);
    return all;
  }

  void attend() override {
    bridge_.attend();
    read_log();
  }

 private:
  /// One read takes all that a pipe holds.
  void read_log() {
    std::array<char, 65536> chunk;
    const ssize_t size = uninterrupted([&] { return ::read(log_, chunk.data(), chunk.size()); });
    if (size == 0) log_ = -1;
    if (size > 0) lines_.append({chunk.data(), static_cast<std::size_t>(size)});
    while (const auto line = lines_.next()) {
      const auto entry = seatbelt::read_log_entry(*line);
      auto violation = entry ? seatbelt::violation_of(*entry, enforced_) : std::nullopt;
      if (!violation) continue;
      if (!failed_ && seatbelt::matters_only_on_failure(*entry)) {
        constexpr std::size_t most_kept = 16;
        if (if_failed_.size() < most_kept) if_failed_.push_back(std::move(*violation));
        continue;
      }
      link_.send(report::Refused{std::move(*violation)});
      ++reported_;
    }
  }

  DaemonLink& link_;
  const Confinement& given_;
  const Confinement& enforced_;
  Bridge bridge_;
  int log_ = log_pipe;
  LineBuffer lines_{max_reply_bytes};
  std::int64_t reported_ = 0;
  std::vector<Violation> if_failed_;
  bool failed_ = false;
};

class PreparedSeatbelt final : public PreparedSandbox {
 public:
  explicit PreparedSeatbelt(Confinement confinement)
      : given_(std::move(confinement)),
        enforced_(seatbelt::adapted(given_, survey_machine())),
        profile_(profile_for(enforced_)),
        first_(start()) {}
  ~PreparedSeatbelt() override { first_.discard(); }

  bool is_current(bool fresh) override {
    return first_.is_waiting() &&
           (fresh || profile_ == profile_for(seatbelt::adapted(given_, survey_machine())));
  }

  void supervise(DaemonLink& link, const order::Launch& launch) override {
    Reaper reaper(link, first_);
    std::vector<Bridge::Port> ports;
    ports.push_back({std::move(proxy_.listener), Service::proxy});
    ports.push_back({std::move(actions_.listener), Service::actions});
    SeatbeltRun run(link, given_, enforced_, std::move(ports));
    make_own_folders(seatbelt::OwnFolders::of(given_));
    reaper.supervise(seatbelt::adapted(launch, given_, {proxy_.port, actions_.port}), run);
  }

 private:
  [[nodiscard]] std::string profile_for(const Confinement& confinement) const {
    const char* terminal = ::ttyname(STDIN_FILENO);
    return seatbelt::compile(confinement,
                             {.tag = run_tag(),
                              .mark_prefix = tree_mark_prefix,
                              .marks = tree_marks(),
                              .ports = {proxy_.port, actions_.port},
                              .launcher = launcher_,
                              .terminal = terminal == nullptr ? "" : terminal},
                             existing_part);
  }

  [[noreturn]] void enter(FirstProcess::Ties ties) const {
    for (const int tie : {ties.reports, ties.orders}) check(::fcntl(tie, F_SETFD, 0), "fcntl");
    StringArray words(std::vector<std::string>{sandbox_exec, "-p", profile_, launcher_, resume_option,
                                               std::to_string(ties.reports), std::to_string(ties.orders)});
    ::execv(sandbox_exec, words.get());
    throw SystemError(errno, "cannot start sandbox-exec");
  }

  [[nodiscard]] FirstProcess start() const {
    try {
      return FirstProcess([this](FirstProcess::Ties ties) -> Fd { enter(ties); });
    } catch (const std::runtime_error&) {
      if (profile_.size() <= seatbelt::largest_profile) throw;
      throw std::runtime_error("sandbox-exec refused the profile, which has " +
                               counted(profile_.size(), "byte") +
                               "; name folders in place of many paths, or choose a smaller workspace");
    }
  }

  Confinement given_;
  Confinement enforced_;
  std::string launcher_ = program_directory() + "/sbx-warden";
  Door proxy_;
  Door actions_;
  std::string profile_;
  FirstProcess first_;
};

}  // namespace

std::unique_ptr<PreparedSandbox> prepare_seatbelt(const Confinement& confinement) {
  return std::make_unique<PreparedSeatbelt>(confinement);
}

}  // namespace sbx
