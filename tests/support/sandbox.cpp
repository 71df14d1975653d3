#include "tests/support/sandbox.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx::test {
namespace {

std::string make_root() {
  std::string root = stage().folder + "/XXXXXX";
  if (::mkdtemp(root.data()) == nullptr) throw SystemError(errno, "mkdtemp");
  return root;
}

void describe_tree(const std::string& path, Words& lines) {
  if (path.ends_with("/.local/state") || path.ends_with("state/sbx") || path.ends_with("/.local/share/sbx") ||
      path.ends_with("/.cache/sbx"))
    return;
  FileStatus status{};
  check(::lstat(path.c_str(), &status), path);
  // Every change to a file, its attributes included, moves its change time. sbx makes its cache when it
  // likes.
  if (!path.ends_with("/home") && !path.ends_with("/home/.cache"))
    lines.push_back(path + " " + std::to_string(status.st_mode) + " " + std::to_string(status.st_size) + " " +
                    std::to_string(change_time(status).tv_sec) + "." +
                    std::to_string(change_time(status).tv_nsec));
  if (!S_ISDIR(status.st_mode)) return;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, path))
    describe_tree(child_path(path, entry.name), lines);
}

/// Adds the back end under test to a command of sbxctl that opens a session and names none.
Words with_backend(Words words) {
  const auto begins = [&](const Words& start) {
    return std::ranges::mismatch(start, words).in1 == start.end();
  };
  const bool opens = begins({"session", "open"});
  if ((opens || begins({"run"})) && std::ranges::find(words, "--backend") == words.end()) {
    const Words options = backend_options();
    words.insert(words.begin() + (opens ? 2 : 1), options.begin(), options.end());
  }
  return words;
}

}  // namespace

Sandbox::Sandbox()
    : root(make_root()),
      environment{{"HOME", home},
                  {"OUTSIDE", outside},
                  {"XDG_RUNTIME_DIR", parent_path(runtime)},
                  {"PATH", stage().programs + ":" + stage().tools + ":/usr/bin:/bin"},
                  {"LC_ALL", "C"}} {
  if (!backend_options().empty()) environment["BACKEND"] = join(backend_options(), " ");
  for (const std::string& folder : {home + "/.local/state", workspace, outside})
    std::filesystem::create_directories(folder);
  make_private_directory(parent_path(runtime));
  // The build folder may lie in a git work tree, which would then be taken for the workspace.
  prepare("git init -q --template= .");
}

Sandbox::~Sandbox() {
  try {
    directory = root;
    ctl({"shutdown", "--force"});
    if (!eventually([] { return living_children(::getpid()).empty(); }))
      FAIL_CHECK("a process outlived the daemon's shutdown");
  } catch (const std::exception& error) {
    FAIL_CHECK("cannot stop the daemon: " << error.what());
  }
  end_descendants();
  remove_tree(root);
}

void Sandbox::prepare(const std::string& text) {
  const Finished finished = bare("set -e\n" + text);
  if (finished.status != 0) throw std::runtime_error("cannot prepare with: " + text + "\n" + finished.err);
}

Child Sandbox::start(const Words& words, const std::string& result_file) {
  const Words launcher = host_limits.empty() ? Words{} : Words{"restricted-host", host_limits};
  return {launcher + words, environment, directory, result_file};
}

Child Sandbox::start_ctl(const Words& words) { return start(Words{"sbxctl"} + with_backend(words)); }

Child Sandbox::start_run(const std::string& text, const Words& options) {
  return start_run_words(options + Words{"-c", text});
}

Child Sandbox::start_run_words(const Words& words) {
  const std::string result = next_file();
  return start(Words{"sbxctl"} + with_backend(Words{"run", "--result", result} + words), result);
}

Child Sandbox::start_bare(const std::string& text) { return start({"bash", "-c", text}); }

std::string Sandbox::next_file() { return root + "/" + std::to_string(++files_) + ".json"; }

Words Sandbox::policy(std::string_view text) {
  const std::string path = next_file();
  write_file(path, text);
  return {"--policy", path};
}

pid_t Sandbox::daemon() {
  // Asking for the status starts no daemon, and this opens no session.
  ctl({"policy", "validate"});
  return static_cast<pid_t>(ctl({"status", "--json"}).json()["pid"].integer());
}

Wire Sandbox::connect(const std::string& socket) {
  daemon();
  Wire wire(socket_path(socket));
  REQUIRE(wire.fault_of("hello", R"({"protocol":1})") == "none");
  return wire;
}

std::string Sandbox::socket_path(const std::string& socket) const { return runtime + "/" + socket + ".sock"; }

Words Sandbox::snapshot() const {
  Words lines;
  for (const std::string& folder : {home, workspace, outside}) describe_tree(folder, lines);
  std::ranges::sort(lines);
  return lines;
}

std::string act(const std::string& python) { return "act " + shell_word(python); }

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void write_file(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(parent_path(path));
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), bytes);
}

std::string read_file(const std::string& path) { return read_all(open_file(path, O_RDONLY).get()); }

bool exists(const std::string& path) {
  FileStatus status{};
  return ::lstat(path.c_str(), &status) == 0;
}

}  // namespace sbx::test
