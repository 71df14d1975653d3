#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "platform/linux/call/call.hpp"
#include "platform/linux/call/gate_state.hpp"

namespace sbx {

/// The call is judged again, under the lock that it has turned out to need.
struct NeedsOtherLock : std::exception {};

/// Held from the look-up of a name to the change. A rename changes what other names mean, so it excludes the
/// changes of all wardens above and below its zones. A zone is the workspace, or a folder near the root. The
/// holder also owns the warden's umask and working directory.
class TreeLock {
 public:
  enum class Mode : std::uint8_t { shared, exclusive };
  using Paths = std::vector<std::string>;
  /// A zone for what has no path: ports, and System V objects.
  static constexpr std::string_view kernel_objects = "/proc/net";

  /// Excludes only this warden's other threads.
  explicit TreeLock(GateState& state);
  TreeLock(GateState& state, Mode mode, std::string_view zone);
  /// Exclusive for the zones of real paths, which are asked for once the other threads are excluded.
  TreeLock(GateState& state, const std::function<Paths()>& paths);
  /// Guesses the zone from a name as the caller spelt it. `cover` must follow the look-up.
  TreeLock(Call& call, std::string_view name, Mode mode = Mode::shared);
  TreeLock(const TreeLock&) = delete;
  TreeLock& operator=(const TreeLock&) = delete;
  ~TreeLock();

  /// Throws NeedsOtherLock unless it holds these real paths still.
  void cover(std::string_view path, std::string_view other = {}) const;
  /// Throws NeedsOtherLock unless it is so.
  void require_exclusive() const;

  /// For a rename's long work. Others may then make changes that need only a shared lock, but not at, above
  /// or below these two paths.
  void narrow(std::string_view from, std::string_view to);
  /// Makes it exclusive again.
  void widen();

 private:
  void take() const;

  std::lock_guard<std::mutex> guard_;
  Call* call_ = nullptr;
  Mode mode_ = Mode::exclusive;
  Paths zones_;
  bool is_narrow_ = false;
};

}  // namespace sbx
