#include "client/sbxctl/commands/doctor_report.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/environment.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

struct Trial {
  const char* name;
  const char* command;
};

/// What has gone wrong under other sandboxes, above all on a Mac.
constexpr auto everyday_trials = std::to_array<Trial>({
    {"start a shell", "echo $BASH_VERSION"},
    {"make a temporary file", R"(file=$(mktemp) && rm "$file")"},
    {"read a here-document", "cat <<EOF\nhello\nEOF"},
    {"quote a commit message", "test \"$(cat <<'EOF'\nit's\nEOF\n)\" = \"it's\""},
    {"link within TMPDIR", R"(cd "$TMPDIR" && : > a && ln -f a b && rm a b)"},
    {"start git", "git --version"},
});

json::array try_everyday_commands() {
  constexpr std::size_t longest_output = 1000;
  std::string workspace = "/tmp/sbx-doctor-XXXXXX";
  if (::mkdtemp(workspace.data()) == nullptr) throw SystemError(errno, "cannot make a folder in /tmp");
  json::array outcomes;
  for (const char* profile : {"workspace", "read-only"}) {
    for (const Trial& trial : everyday_trials) {
      // From the workspace, since a run starts where its caller is.
      const auto [succeeded, said] = run_to_end(
          {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", workspace, program_directory() + "/sbxctl", "run",
           "--workspace", workspace, "--profile", profile, "--timeout", "30", "-c", trial.command},
          current_environment());
      outcomes.push_back({{"profile", profile},
                          {"act", trial.name},
                          {"succeeded", succeeded},
                          {"output", printable(trim(said), longest_output)}});
    }
  }
  remove_tree(workspace);
  return outcomes;
}

/// Replaces what tells of the user: first the known names, then any other path that is not the system's.
class Anonymiser {
 public:
  explicit Anonymiser(const std::string& host) {
    const Environment environment = current_environment();
    const Places places = find_places(environment);
    names_ = {{current_directory(), "<folder>"},
              {program_directory(), "<programs>"},
              {places.config, "<config>"},
              {places.state, "<state>"},
              {places.data, "<data>"},
              {places.home, "<home>"},
              {account_home(), "<home>"},
              {variable(environment, "SBX_RUNTIME_DIR"), "<sockets>"},
              {host, "<host>"},
              {variable(environment, "USER"), "<user>"}};
    std::erase_if(names_, [](const auto& name) { return name.first.size() < 2; });
    std::ranges::sort(
        names_, [](const auto& one, const auto& other) { return one.first.size() > other.first.size(); });
  }

  void clean(json::value& value) const {
    if (value.is_string()) value = cleaned({value.get_string().data(), value.get_string().size()});
    if (value.is_array()) {
      for (json::value& item : value.get_array()) clean(item);
    }
    if (!value.is_object()) return;
    // Bytes that are not UTF-8 are most likely a path.
    value.get_object().erase("base64");
    for (auto& member : value.get_object()) clean(member.value());
  }

 private:
  static bool is_in_a_word(std::string_view text, std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  }

  static bool is_the_systems(std::string_view path) {
    return std::ranges::any_of(
               std::array{"/bin", "/dev", "/etc", "/proc", "/sys", "/usr/bin", "/usr/lib", "/System"},
               [&](const char* folder) { return is_within(path, folder); }) ||
           path == "/tmp" || path == "/var/tmp";
  }

  [[nodiscard]] std::string cleaned(std::string_view text) const {
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view rest = text.substr(at);
      const bool starts_a_word = at == 0 || !is_in_a_word(text, at - 1);
      const auto known = std::ranges::find_if(names_, [&](const auto& name) {
        return starts_a_word && rest.starts_with(name.first) && !is_in_a_word(rest, name.first.size());
      });
      std::size_t size = 1;
      if (known != names_.end()) {
        size = known->first.size();
        result += known->second;
      } else if (rest.front() == '/' && starts_a_word) {
        size = std::min(rest.find_first_of(" ,;:'\"`"), rest.size());
        result += is_the_systems(rest.substr(0, size)) ? rest.substr(0, size) : "/...";
      } else {
        result += rest.front();
      }
      at += size;
    }
    return result;
  }

  std::vector<std::pair<std::string, std::string>> names_;
};

}  // namespace

std::string write_doctor_report(json::object findings) {
  utsname system{};
  check(::uname(&system), "uname");
  for (json::value& check : findings.at("checks").as_array()) {
    // It would quote the user's rules.
    if (check.at("subject") == "policy") check.as_object().erase("detail");
  }
  findings["version"] = SBX_VERSION;
  findings["system"] = join({system.sysname, system.release, system.machine}, " ");
  findings["commands"] = try_everyday_commands();
  json::value report = std::move(findings);
  Anonymiser(system.nodename).clean(report);

  std::string name = "sbx-report-XXXXXX.json";
  const Fd file(check(::mkstemps(name.data(), 5),
                      "cannot make the report in this folder; run this in one that you may write"));
  write_all(file.get(), json_line(report.as_object()));
  return name;
}

}  // namespace sbx::ctl
