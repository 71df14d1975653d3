#pragma once

#include <memory>
#include <string>

#include "client/service/units.hpp"

namespace sbx {

/// The user's service manager, through `systemctl` or `launchctl`. A failure is thrown with their words.
class Manager {
 public:
  static std::unique_ptr<Manager> make(ServiceManager kind, Environment environment);

  Manager() = default;
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  virtual ~Manager() = default;

  /// Why it cannot be reached; empty if it can.
  [[nodiscard]] virtual std::string absence() const = 0;
  /// The file from which it has a unit of that name, which may lie elsewhere; empty if it has none.
  [[nodiscard]] virtual std::string file_of(const Unit& unit) const = 0;
  /// In its own word, such as `active`.
  [[nodiscard]] virtual std::string state_of(const Unit& unit) const = 0;
  [[nodiscard]] virtual bool is_active(const Unit& unit) const = 0;
  /// From the units' files as they are now, and at each login.
  virtual void start(const std::vector<Unit>& units) const = 0;
  /// Now and for later logins. It does not fail for a unit that is not running.
  virtual void stop(const Unit& unit) const = 0;
  /// After their files have gone.
  virtual void forget() const {}
};

}  // namespace sbx
