#include "client/service/manager.hpp"

#include <unistd.h>
#include <chrono>
#include <thread>

#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Words = std::vector<std::string>;

/// A manager that is steered by a program.
class Steered : public Manager {
 public:
  Steered(Words program, Environment environment)
      : program_(std::move(program)), environment_(std::move(environment)) {}

 protected:
  [[nodiscard]] Printed attempt(const Words& arguments) const {
    Words words = program_;
    append(words, arguments);
    try {
      const Printed printed = run_to_end(words, environment_);
      return {printed.succeeded, std::string(trim(printed.text))};
    } catch (const SystemError& error) {
      return {false, error.what()};
    }
  }
  void require(const Words& arguments) const {
    if (const auto [succeeded, text] = attempt(arguments); !succeeded)
      throw std::runtime_error(shell_line(program_) + " " + shell_line(arguments) + " failed: " + text);
  }
  [[nodiscard]] std::string failure_of(const Words& arguments) const {
    const auto [succeeded, text] = attempt(arguments);
    if (succeeded) return "";
    return text.empty() ? program_.front() + " failed" : text;
  }

 private:
  Words program_;
  Environment environment_;
};

class Systemd final : public Steered {
 public:
  explicit Systemd(Environment environment) : Steered({"systemctl", "--user"}, std::move(environment)) {}

  [[nodiscard]] std::string absence() const override { return failure_of({"show", "--property=Version"}); }
  [[nodiscard]] std::string file_of(const Unit& unit) const override {
    return property(unit.name, "FragmentPath");
  }
  [[nodiscard]] std::string state_of(const Unit& unit) const override {
    return property(unit.name, "ActiveState");
  }
  [[nodiscard]] bool is_active(const Unit& unit) const override { return state_of(unit) == "active"; }
  void start(const std::vector<Unit>& units) const override {
    // By path, which also links them where the manager has another XDG_CONFIG_HOME than the shell.
    Words enabling{"enable"};
    for (const Unit& unit : units) enabling.push_back(unit.path);
    require(enabling);
    forget();
    // A socket unit does not start while its service runs, as it may for a moment after the daemon's end.
    require({"stop", "sbx.service"});
    require({"restart", "sbx.socket"});
    if (units.back().is_approver && property("graphical-session.target", "ActiveState") == "active")
      require({"restart", units.back().name});
  }
  void stop(const Unit& unit) const override {
    for (const char* verb : {"stop", "disable"}) static_cast<void>(attempt({verb, unit.name}));
  }
  void forget() const override {
    require({"daemon-reload"});
    static_cast<void>(attempt({"reset-failed", "sbx.socket", "sbx.service"}));
  }

 private:
  [[nodiscard]] std::string property(const std::string& unit, const std::string& name) const {
    const auto [succeeded, text] = attempt({"show", "--value", "--property=" + name, unit});
    // Warnings come first.
    return succeeded ? text.substr(text.rfind('\n') + 1) : "";
  }
};

class Launchd final : public Steered {
 public:
  explicit Launchd(Environment environment) : Steered({"launchctl"}, std::move(environment)) {}

  [[nodiscard]] std::string absence() const override { return failure_of({"print-disabled", domain_}); }
  [[nodiscard]] std::string file_of(const Unit& unit) const override { return property(unit, "path"); }
  [[nodiscard]] std::string state_of(const Unit& unit) const override { return property(unit, "state"); }
  [[nodiscard]] bool is_active(const Unit& unit) const override {
    return attempt({"print", target_of(unit)}).succeeded;
  }
  void start(const std::vector<Unit>& units) const override {
    for (const Unit& unit : units) {
      stop(unit);
      require({"enable", target_of(unit)});
      require({"bootstrap", domain_, unit.path});
    }
  }
  /// Removing its file keeps it from later logins.
  void stop(const Unit& unit) const override {
    static_cast<void>(attempt({"bootout", target_of(unit)}));
    // That returns before the job has gone, and until then it cannot be loaded again.
    for (int tries = 0; tries < 200 && is_active(unit); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

 private:
  [[nodiscard]] std::string target_of(const Unit& unit) const { return domain_ + "/" + unit.name; }
  [[nodiscard]] std::string property(const Unit& unit, const std::string& name) const {
    const std::string start = "\t" + name + " = ";
    for (const std::string& line : split(attempt({"print", target_of(unit)}).text, '\n')) {
      if (line.starts_with(start)) return line.substr(start.size());
    }
    return "";
  }

  std::string domain_ = "gui/" + std::to_string(::geteuid());
};

}  // namespace

std::unique_ptr<Manager> Manager::make(ServiceManager kind, Environment environment) {
  if (kind == ServiceManager::launchd) return std::make_unique<Launchd>(std::move(environment));
  return std::make_unique<Systemd>(std::move(environment));
}

}  // namespace sbx
