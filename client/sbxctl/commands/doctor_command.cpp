#include <algorithm>
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/doctor_checks.hpp"
#include "client/sbxctl/commands/doctor_report.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

/// In a process of its own and not in the daemon, which may be what does not start.
json::array examine_backends() {
  const auto [succeeded, said] = run_to_end({program_directory() + "/sbxd", "--examine"}, {});
  if (!succeeded) throw std::runtime_error("cannot try the back ends: " + std::string(trim(said)));
  return parse_object(said).at("backends").as_array();
}

bool went_wrong(const Fields& trial) { return trial.flag("allowed") != trial.flag("succeeded"); }

std::string outcome_of(const Fields& trial) {
  if (trial.flag("succeeded"))
    return trial.flag("allowed") ? "works" : "NOT REFUSED; do not rely on this back end here";
  if (trial.flag("allowed")) return "FAILS, although it is allowed";
  if (!trial.flag("worksBare")) return "fails, but also without a sandbox";
  return trial.flag("seen") ? "refused, and reported" : "refused";
}

void print_backend(const Fields& backend, const std::string& chosen) {
  const std::string name = backend.text("name");
  print("\n");
  print_line("Back end " + name +
             (backend.flag("works") ? ": works" : ": does not work here: " + backend.text("failure")) +
             (name == chosen ? ", and is used" : ""));
  if (backend.flag("works")) {
    std::vector<std::vector<std::string>> rows;
    for (const Fields& trial : backend.objects("trials"))
      rows.push_back({"", trial.text("act"), outcome_of(trial)});
    print_table(rows);
    print_line("  Enforces: " + backend.text("enforces"));
    print_line("  Observes: " + backend.text("observes"));
    for (const std::string& guard : backend.texts("weakerGuards")) print_line("  Weaker: " + guard);
  }
  for (const Fields& finding : backend.objects("findings")) {
    print_line("  Finding: " + finding.text("problem"));
    print_line("  Remedy: " + finding.text("remedy"));
  }
}

void print_report(const Fields& report) {
  std::vector<std::vector<std::string>> rows;
  for (const Fields& check : report.objects("checks"))
    rows.push_back({check.flag("ok") ? "ok" : "PROBLEM", check.text("subject"), check.text("detail")});
  print_table(rows, {.state = 0});
  const std::string chosen = report.optional_text("backend").value_or("");
  for (const Fields& backend : report.objects("backends")) print_backend(backend, chosen);
  print("\n");
  if (const auto file = report.optional_text("report"))
    print_line("The report is in " + *file + ". Look it over, and attach it to your bug report.");
  const auto works = [](const Fields& backend) { return backend.flag("works"); };
  if (std::ranges::none_of(report.objects("backends"), works))
    return print_line("No back end works here, so sbx runs nothing. See the remedies above.");
  if (chosen.empty()) return print_line("The back end that you named does not work here.");
  print_line(report.flag("ok") ? "sbx is ready." : "sbx needs attention; see above.");
}

}  // namespace

int doctor(const Arguments& arguments) {
  std::vector<Check> checks = check_installation(arguments);
  json::object report{{"ok", false}, {"backend", nullptr}, {"backends", json::array()}};
  try {
    report["backends"] = examine_backends();
  } catch (const std::exception& error) {
    checks.push_back({"back ends", false, error.what()});
  }
  const auto wanted = arguments.get("--backend");
  bool is_sound = false;
  for (const Fields& backend : Fields(report).objects("backends")) {
    if (!backend.flag("works") || (wanted && wanted != backend.text("name"))) continue;
    is_sound = std::ranges::none_of(backend.objects("trials"), went_wrong);
    report["backend"] = backend.text("name");
    break;
  }
  json::array& listed = report["checks"].emplace_array();
  for (const Check& check : checks)
    listed.push_back(
        {{"subject", check.subject}, {"ok", check.passed}, {"detail", encode_bytes(check.detail)}});
  const bool ok = is_sound && std::ranges::all_of(checks, &Check::passed);
  report["ok"] = ok;
  if (arguments.has("--report")) {
    const std::string file = write_doctor_report(report);
    report["report"] = file;
  }
  present(arguments, report, print_report);
  return ok ? 0 : exit_no;
}

}  // namespace sbx::ctl
