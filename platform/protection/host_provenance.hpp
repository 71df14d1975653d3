#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "platform/posix/fd.hpp"
#include "policy/protection/protection.hpp"

namespace sbx {

/// What commands have made, as two files in sbx's state folder remember it across sessions. Any thread may
/// use it.
///
/// `made` is a hash table of files' identities. It has a fixed size, and what it forgets counts as the
/// user's. `links` lists the links from projects into places where commands may otherwise do anything.
class HostProvenance final : public Provenance {
 public:
  explicit HostProvenance(std::string state_directory) : state_(std::move(state_directory)) {}

  [[nodiscard]] bool is_made(const std::string& path) const override;
  [[nodiscard]] bool is_linked_to(const std::string& path) const override;

  void add_made(int directory, const std::string& name);
  /// Comes before the removal, since the identity cannot be read afterwards.
  void drop_made(int directory, const std::string& name);
  /// Throws a SystemError if it cannot be recorded.
  void add_link(const std::string& link, const std::string& target) const;

 private:
  [[nodiscard]] int table() const;

  std::string state_;
  mutable std::mutex mutex_;
  mutable std::optional<Fd> table_;
  std::set<std::uint64_t> made_here_;  ///< Those whose file system keeps no time of birth.
};

}  // namespace sbx
