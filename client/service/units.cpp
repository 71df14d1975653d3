#include "client/service/units.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "platform/posix/places.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

const std::string& template_of(const Unit& unit) {
  static const std::map<std::string, std::string> templates{
#include "unit_templates.inc"
  };
  return templates.at(unit.template_name);
}

std::string escaped(ServiceManager manager, const std::string& value) {
  const bool is_xml = manager == ServiceManager::launchd;
  // systemd takes none of these in a program's path, however they are written.
  if (printable(value) != value || (!is_xml && value.find_first_of("\"'\\$") != std::string::npos))
    throw std::runtime_error("a service cannot use " + shell_word(value) +
                             "; choose a path without quotes, backslashes, $ and control characters");
  std::string text;
  for (const char letter : value) {
    if (is_xml && (letter == '&' || letter == '<' || letter == '>')) {
      text.append("&#").append(std::to_string(letter)).append(";");
    } else {
      text.append(!is_xml && letter == '%' ? 2 : 1, letter);
    }
  }
  return text;
}

std::string environment_text(ServiceManager manager, const Environment& environment) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : environment) {
    lines.push_back(manager == ServiceManager::systemd
                        ? join({"Environment=\"", name, "=", escaped(manager, value), "\""}, "")
                        : join({"<key>", name, "</key><string>", escaped(manager, value), "</string>"}, ""));
  }
  return join(lines, "\n");
}

}  // namespace

std::string lasting_path(const std::string& programs) {
  const std::string cellar = "/Cellar/sbx/";
  const std::size_t at = programs.rfind(cellar);
  return at == std::string::npos ? programs : programs.substr(0, at) + "/opt/sbx/bin";
}

std::vector<Unit> units_of(ServiceManager manager, const Environment& environment) {
  const Places places = find_places(environment);
  std::vector<Unit> units;
  if (manager == ServiceManager::systemd) {
    for (const std::string name : {"sbx.socket", "sbx.service", "sbx-approver.service"})
      units.push_back({name, parent_path(places.config) + "/systemd/user/" + name, "systemd/" + name});
  } else {
    for (const std::string name : {"sbx.broker", "sbx.approver"})
      units.push_back(
          {name, places.home + "/Library/LaunchAgents/" + name + ".plist", "launchd/" + name + ".plist"});
  }
  units.back().is_approver = true;
  return units;
}

UnitValues unit_values(ServiceManager manager, const Environment& environment, const std::string& programs) {
  UnitValues values{lasting_path(programs), "", {}};
  // The manager has none of a shell's variables, and the daemon must keep finding the user's ledger.
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "HOME"}) {
    if (const std::string value = variable(environment, name); value.starts_with('/'))
      values.environment[name] = value;
  }
  if (manager == ServiceManager::systemd && variable(environment, "SBX_RUNTIME_DIR").empty()) return values;
  values.sockets = values.environment["SBX_RUNTIME_DIR"] = runtime_directory(environment);
  constexpr std::size_t longest_address = 103;
  if (socket_path(values.sockets, Socket::broker).size() > longest_address)
    throw std::runtime_error("a service cannot listen in " + printable(values.sockets) +
                             "; set SBX_RUNTIME_DIR to a shorter path");
  return values;
}

std::string unit_text(ServiceManager manager, const Unit& unit, const UnitValues& values) {
  const std::map<std::string, std::string> fillings{
      {"programs", escaped(manager, values.programs)},
      {"sockets", values.sockets.empty() ? "%t/sbx" : escaped(manager, values.sockets)},
      {"environment", environment_text(manager, values.environment)}};
  std::string text;
  bool is_placeholder = false;
  for (const std::string& part : split(template_of(unit), '@')) {
    text += is_placeholder ? fillings.at(part) : part;
    is_placeholder = !is_placeholder;
  }
  return text;
}

bool is_our_unit(std::string_view text) {
  return text.find("Written by sbx, which replaces and removes this file.") != std::string_view::npos;
}

}  // namespace sbx
