#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/service/manager.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

constexpr std::size_t longest_unit = 65536;
constexpr const char* without_a_manager = "sbx works without one: the first command starts the daemon.";

struct Service {
  Environment environment = current_environment();
  std::vector<Unit> units = units_of(native_service_manager, environment);
  std::unique_ptr<Manager> manager = Manager::make(native_service_manager, environment);
  std::string absence = manager->absence();
};

bool is_ours(const std::string& path) { return is_our_unit(try_read_file(path, longest_unit).value_or("")); }

/// Ours would also hide one of the same name in another folder.
void require_no_foreign(const Service& service, const Unit& unit) {
  for (const std::string& path : {unit.path, service.absence.empty() ? service.manager->file_of(unit) : ""}) {
    FileStatus status{};
    if (::lstat(path.c_str(), &status) == 0 && !is_ours(path))
      throw std::runtime_error(
          path + " was not written by sbx, so nothing was changed; rename or remove it, then run this again");
  }
}

void write_unit(const Unit& unit, const std::string& text) {
  try {
    std::filesystem::create_directories(parent_path(unit.path));
    put_file(unit.path, text, true);
  } catch (const std::system_error& error) {
    throw std::runtime_error("cannot write " + unit.path + ": " + error.code().message() +
                             "; make its folder yours and writable");
  }
}

void stop_daemon(const Service& service, const Arguments& arguments) {
  auto client = Client::connect_if_running(Socket::admin, service.environment);
  const bool is_the_services = client && client->call("daemon.status")["activated"] == true;
  if (!is_the_services && !arguments.has("--force") && service.manager->is_active(service.units.front()))
    throw RpcError(Fault::busy, "the service does not listen in " + runtime_directory(service.environment) +
                                    ", so it may be running commands unseen; add --force to end them");
  if (!client) return;
  try {
    client->call("daemon.shutdown", {{"force", arguments.has("--force")}});
  } catch (const RpcError& error) {
    if (error.fault() != Fault::busy) throw;
    throw RpcError(
        Fault::busy,
        "commands are running; add --force to end them, or first wait with: sbxctl shutdown --when-idle");
  }
}

/// Connecting shows that the manager starts the daemon, and that it listens where clients look.
void prove(const Service& service) {
  auto client = Client::connect_if_running(Socket::broker, service.environment);
  const json::object status = client ? client->call("daemon.status") : json::object();
  if (!Fields(status).flag("activated"))
    throw std::runtime_error("the service is installed, but does not answer in " +
                             runtime_directory(service.environment) +
                             "; see its log with: journalctl --user -u sbx");
}

json::object report_on(const Service& service) {
  json::array units;
  for (const Unit& unit : service.units) {
    // A package brings units too, and they lie elsewhere.
    const std::string known = service.absence.empty() ? service.manager->file_of(unit) : "";
    const std::string file = is_ours(unit.path) ? unit.path : known;
    if (!is_ours(file)) continue;
    units.push_back(
        {{"name", unit.name},
         {"file", encode_bytes(file)},
         {"state", encode_bytes(service.absence.empty() ? service.manager->state_of(unit) : "")}});
  }
  const bool active =
      !units.empty() && service.absence.empty() && service.manager->is_active(service.units.front());
  return {{"manager", native_service_manager == ServiceManager::systemd ? "systemd" : "launchd"},
          {"problem", encode_bytes(service.absence)},
          {"installed", active || is_ours(service.units.front().path)},
          {"active", active},
          {"units", std::move(units)}};
}

void print_service_report(const Fields& report) {
  const std::string manager = report.text("manager");
  std::vector<std::vector<std::string>> rows{{"UNIT", "STATE", "FILE"}};
  for (const Fields& unit : report.objects("units"))
    rows.push_back({unit.text("name"), unit.text("state"), unit.text("file")});
  if (report.flag("installed")) print_table(rows, {.heading = true, .state = 1});
  if (const std::string problem = report.text("problem"); !problem.empty()) {
    print_line("Your " + manager + " cannot be reached: " + problem);
    if (report.flag("installed"))
      print_line("The service is written but not started. Once " + manager +
                 " runs, repeat: sbxctl service install");
    print_line(without_a_manager);
  } else if (report.flag("active")) {
    print_line("The service is active: " + manager + " starts the daemon whenever it is needed.");
  } else {
    print_line(std::string(report.flag("installed") ? "The service is not active."
                                                    : "The service is not installed.") +
               " To have it, run: sbxctl service install");
  }
}

int present_report(const Arguments& arguments, const Service& service) {
  const json::object report = report_on(service);
  present(arguments, report, print_service_report);
  return Fields(report).flag("active") ? 0 : exit_no;
}

}  // namespace

int install_service(const Arguments& arguments) {
  const Service service;
  std::vector<Unit> units = service.units;
  if (!arguments.has("--approver") && !is_ours(units.back().path)) units.pop_back();
  const UnitValues values = unit_values(native_service_manager, service.environment, program_directory());
  std::vector<std::string> texts;
  for (const Unit& unit : units) {
    require_no_foreign(service, unit);
    texts.push_back(unit_text(native_service_manager, unit, values));
  }
  const auto is_written = [&](const Unit& unit, const std::string& text) {
    return try_read_file(unit.path, longest_unit) == text;
  };
  const bool must_start = service.absence.empty() && !(std::ranges::equal(units, texts, is_written) &&
                                                       service.manager->is_active(units.front()));
  if (must_start) stop_daemon(service, arguments);
  for (std::size_t i = 0; i < units.size(); ++i) write_unit(units[i], texts[i]);
  if (must_start) {
    if (!values.sockets.empty()) make_private_directory(values.sockets);
    service.manager->start(units);
  }
  if (service.absence.empty()) prove(service);
  return present_report(arguments, service);
}

int uninstall_service(const Arguments& arguments) {
  const Service service;
  std::vector<Unit> ours = service.units;
  std::erase_if(ours, [&](const Unit& unit) {
    return !is_ours(unit.path) && !(service.absence.empty() && is_ours(service.manager->file_of(unit)));
  });
  const bool is_reached = service.absence.empty() && !ours.empty();
  if (is_reached && service.manager->is_active(ours.front())) stop_daemon(service, arguments);
  json::array removed;
  for (const Unit& unit : ours) {
    if (is_reached) service.manager->stop(unit);
    if (!is_ours(unit.path)) continue;
    check(::unlink(unit.path.c_str()), "cannot remove " + unit.path);
    removed.push_back(encode_bytes(unit.path));
  }
  if (is_reached) service.manager->forget();
  present(arguments, {{"removed", removed}}, [&](const Fields&) {
    print_line(removed.empty() ? "The service was not installed."
                               : "The service is removed. Your policy and ledger are kept, and the first "
                                 "command starts the daemon.");
  });
  return 0;
}

int show_service(const Arguments& arguments) { return present_report(arguments, Service()); }

}  // namespace sbx::ctl
