#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/posix/activation.hpp"
#include "policy/environment.hpp"

// The files that tell a service manager about sbx, from the templates in systemd/ and launchd/.
namespace sbx {

struct Unit {
  std::string name;  ///< As the manager knows it.
  std::string path;
  std::string template_name;
  bool is_approver = false;
};

struct UnitValues {
  std::string programs;
  std::string sockets;  ///< Their folder; empty for the one in systemd's runtime directory.
  Environment environment;
};

/// The one with the sockets comes first.
std::vector<Unit> units_of(ServiceManager manager, const Environment& environment);
/// What makes a service find the same programs and files as a client with this environment.
UnitValues unit_values(ServiceManager manager, const Environment& environment, const std::string& programs);
/// Throws if a value cannot be written in the manager's format.
std::string unit_text(ServiceManager manager, const Unit& unit, const UnitValues& values);
bool is_our_unit(std::string_view text);

/// The programs' folder, for a file that outlives an upgrade: Homebrew removes an old release's folder, and
/// keeps a link to the present one.
std::string lasting_path(const std::string& programs);

}  // namespace sbx
