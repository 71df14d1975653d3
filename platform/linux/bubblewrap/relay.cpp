#include "platform/linux/bubblewrap/relay.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include "platform/linux/bubblewrap/bwrap_sandbox.hpp"
#include "platform/linux/bubblewrap/layout.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/supervisor/first_process.hpp"
#include "platform/supervisor/reaper.hpp"
#include "policy/files/takes_away.hpp"
#include "policy/files/undoable.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {
namespace {

constexpr int milliseconds_between_looks = 100;

Layout enforceable_layout(const Confinement& confinement) {
  Layout layout(confinement);
  if (!layout.folders_to_make().empty() && layout.objections().empty()) {
    for (const std::string& folder : layout.folders_to_make()) make_private_directory(folder);
    layout = Layout(confinement);
  }
  if (!layout.objections().empty())
    throw std::runtime_error("the back end bubblewrap cannot enforce " + join(layout.objections(), "; nor "));
  if (!layout.folders_to_make().empty())
    throw std::runtime_error("cannot hide " + layout.folders_to_make().front());
  return layout;
}

class Relay {
 public:
  Relay(DaemonLink& link, const Confinement& confinement, const Layout& layout, BwrapSandbox& bubble)
      : link_(link),
        mounted_(confinement),
        network_(confinement.network),
        layout_(layout),
        bubble_(bubble),
        bridge_(link, bubble.take_ports(),
                [this](const Endpoint&, const Endpoint& to) { return identify(to); }) {}

  [[noreturn]] void run(order::Launch launch) noexcept {
    launch.confined = false;
    launch.group.clear();
    tell_inside(launch);
    obey_orders();
    try {
      while (wait()) watch_vital_mounts();
    } catch (const std::system_error&) {
      // Without descriptors it cannot watch the mounts. The sandbox ends with it.
      std::_Exit(EXIT_FAILURE);
    }
    const bool in_order = bubble_.finish();
    if (!lost_rule_.empty() && !reported_)
      link_.send(report::Exited{SIGKILL, 0, Undoable::off, {lost_rule_}});
    std::_Exit(in_order || !lost_rule_.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
  }

 private:
  /// Only the run is in its network. Which of its processes called cannot be told quickly.
  [[nodiscard]] std::optional<Bridge::Caller> identify(const Endpoint& to) const {
    constexpr std::array ours{proxy_port, action_port, std::uint16_t{53}};
    // A command that tries its own loopback is not asking for the host's.
    const bool is_idle_try = to.address.is_loopback() && !contains(ours, to.port) &&
                             !network_.decide({Host::of(to.address), to.port}).allowed;
    return is_idle_try ? std::nullopt : std::optional(Bridge::Caller{});
  }

  void tell_inside(const Order& order) const {
    try {
      send_all(bubble_.channel(), order_line(order));
    } catch (const SystemError&) {
      // It has ended, as the next read will tell.
      return;
    }
  }

  void obey_orders() {
    while (const auto order = link_.next()) {
      if (const auto* confine = std::get_if<order::Confine>(&*order)) {
        const Confinement& next = confine->confinement;
        network_ = next.network;
        link_.send(report::Confined{!takes_away(mounted_.files, next.files) &&
                                    !takes_away(mounted_.network.sockets, next.network.sockets)});
      } else if (const auto* release = std::get_if<order::Release>(&*order)) {
        bridge_.release(*release);
      } else {
        tell_inside(*order);
      }
    }
  }

  void pass_on(Report report) {
    bridge_.attend();
    reported_ = true;
    if (auto* exited = std::get_if<report::Exited>(&report)) {
      std::vector<std::string> made = layout_.unguarded();
      std::erase_if(made, [](const std::string& path) { return !host_disk().exists(path); });
      if (!made.empty()) {
        exited->remarks.push_back("These appeared during the run: " + join(made, ", ") +
                                  ". Programs outside the sandbox obey them, and this back end guards them "
                                  "only from now on, so the user should look at them.");
      }
    }
    link_.send(report);
  }

  /// Returns whether the inside is still there.
  bool wait() {
    std::vector<int> sources{daemon_present_ ? supervisor_fd::channel : -1, bubble_.channel()};
    append(sources, bridge_.sources());
    const std::vector<bool> readable =
        await_readable(sources, layout_.vital_mounts().empty() ? -1 : milliseconds_between_looks);
    if (std::find(readable.begin() + 2, readable.end(), true) != readable.end()) bridge_.attend();
    if (readable[0]) {
      daemon_present_ = link_.fill();
      daemon_present_ ? obey_orders() : tell_inside(order::End{});
    }
    if (!readable[1]) return true;
    std::array<char, 4096> chunk;
    const ssize_t size = uninterrupted([&] { return ::read(bubble_.channel(), chunk.data(), chunk.size()); });
    if (size <= 0) return false;
    reports_.append({chunk.data(), static_cast<std::size_t>(size)});
    while (const auto line = reports_.next()) pass_on(parse_report(*line));
    return true;
  }

  void watch_vital_mounts() {
    const auto lost = std::ranges::find_if_not(layout_.vital_mounts(), &Mount::is_in_place);
    if (lost == layout_.vital_mounts().end()) return;
    lost_rule_ = lost->path +
                 " was replaced, removed or closed off, so this back end could no longer guard it, and the "
                 "command was killed. Start it again.";
    for (const pid_t process : descendants()) ::kill(process, SIGKILL);
  }

  DaemonLink& link_;
  const Confinement& mounted_;
  NetworkRules network_;
  const Layout& layout_;
  BwrapSandbox& bubble_;
  Bridge bridge_;
  LineBuffer reports_{max_reply_bytes};
  bool daemon_present_ = true;
  bool reported_ = false;
  std::string lost_rule_;
};

class PreparedBubble final : public PreparedSandbox {
 public:
  explicit PreparedBubble(Confinement confinement)
      : confinement_(std::move(confinement)),
        layout_(enforceable_layout(confinement_)),
        bubble_(layout_.mounts(), confinement_.network, supervisor_fd::first_extra) {}

  bool is_current(bool fresh) override {
    if (fresh) return bubble_.is_untouched();
    Layout present = enforceable_layout(confinement_);
    if (present.mounts() != layout_.mounts() || !bubble_.is_untouched()) return false;
    layout_ = std::move(present);
    return true;
  }

  void supervise(DaemonLink& link, const order::Launch& launch) override {
    // The sandbox's own first process cannot reach the group's files, so it is put there before it forks.
    move_into_group(launch.group, bubble_.first_process());
    release_streams();
    Relay(link, confinement_, layout_, bubble_).run(launch);
  }

 private:
  Confinement confinement_;
  Layout layout_;
  BwrapSandbox bubble_;
};

}  // namespace

std::unique_ptr<PreparedSandbox> prepare_bubblewrap(const Confinement& confinement) {
  // Another session's temporary directory or a socket may go between the plan and the mount.
  constexpr int tries = 3;
  for (int left = tries; --left > 0;) {
    try {
      return std::make_unique<PreparedBubble>(confinement);
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return std::make_unique<PreparedBubble>(confinement);
}

}  // namespace sbx
