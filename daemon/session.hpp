#pragma once

#include <memory>
#include <string>

#include "daemon/event_loop.hpp"
#include "daemon/policy_source.hpp"
#include "platform/backend.hpp"
#include "platform/supervision.hpp"

namespace sbx {

/// One workspace, one policy, and what its runs share.
class Session {
 public:
  Session(std::string name, bool implicit, PolicySource source, LoadedPolicy loaded, Backend& backend);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether it was opened by a run without a name, and so is closed when it has long been idle.
  [[nodiscard]] bool is_implicit() const { return implicit_; }
  [[nodiscard]] const PolicySource& source() const { return source_; }
  [[nodiscard]] const LoadedPolicy& loaded() const { return loaded_; }
  [[nodiscard]] const Policy& policy() const { return loaded_.policy; }
  /// New after every change of the policy, and never the same in two sessions or two lives of the daemon.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// The order that puts a supervisor under the policy.
  [[nodiscard]] const std::string& confine_order() const { return confine_order_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] Enclosure& enclosure() const { return *enclosure_; }
  /// Whether a policy file has changed since it was read.
  [[nodiscard]] bool is_outdated() const { return source_.stamp() != loaded_.stamp; }

  void replace_policy(LoadedPolicy loaded);

  void touch() { last_used_ = Clock::now(); }
  [[nodiscard]] Clock::time_point last_used() const { return last_used_; }

 private:
  std::string name_;
  bool implicit_;
  PolicySource source_;
  LoadedPolicy loaded_;
  std::string identity_;
  std::string confine_order_;
  Backend& backend_;
  std::unique_ptr<Enclosure> enclosure_;
  Clock::time_point last_used_ = Clock::now();
};

}  // namespace sbx
