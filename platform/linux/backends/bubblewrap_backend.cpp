#include "platform/linux/backends/bubblewrap_backend.hpp"

#include "platform/linux/backends/host_findings.hpp"
#include "platform/linux/backends/refused_calls.hpp"
#include "platform/linux/bubblewrap/bwrap_command.hpp"
#include "platform/linux/bubblewrap/layout.hpp"
#include "platform/posix/linux/memory_file.hpp"

namespace sbx {
namespace {

/// Its runs share nothing but files.
class BubblewrapSandbox final : public SessionSandbox {
 public:
  BubblewrapSandbox(const SupervisorProgram& program, int filter) : program_(program), filter_(filter) {}

  Supervisor start(const std::array<int, 3>& streams) override { return program_.start(streams, {filter_}); }

 private:
  const SupervisorProgram& program_;
  int filter_;
};

class BubblewrapBackend final : public Backend {
 public:
  explicit BubblewrapBackend(const std::string& programs) : program_(programs + "/sbx-bubblewrap") {}

  [[nodiscard]] std::string name() const override { return "bubblewrap"; }

  [[nodiscard]] Abilities abilities() const override {
    return {
        .needs_consent =
            "a command can plant a repository, a hook, an agent's settings or a cache entry that later runs "
            "outside the sandbox; refused files are only guessed, and nothing can be undone",
        .enforces =
            "reading and writing of paths that exist, and hosts; no denyDelete and no patterns; each run has "
            "its own loopback and processes",
        .observes =
            "refused hosts; refused files are guessed from the output, and asked about after a failure; "
            "nothing can be undone",
        .weaker_guards = {
            ("code that runs later: only what exists at the workspace's root and in the repositories found "
             "at the session's "
             "start is protected, and add-only caches are wholly writable"),
            ("credentials: one that is created or replaced from outside while a command runs is readable to "
             "that command, and a missing one can be created where its folder is writable"),
            ("guarded files and links: a link in a writable folder can be replaced, and a file that is "
             "replaced from outside is writable to the commands that were running"),
            ("the host's Unix sockets: one can be reached if it is made after the run began, or belongs to "
             "another network namespace and lies in an unusual place; the host's FIFOs can be written"),
            "sbx's configuration: if its folder is first made while a command runs, that command can read it",
            "other sessions' temporary directories: one that is made after the run began is writable",
            "file systems that are mounted after the run began: they are writable"}};
  }

  std::unique_ptr<SessionSandbox> open_sandbox() override {
    find_bwrap();
    if (!filter_) filter_ = memory_file("sbx-filter", compile_refused_calls());
    return std::make_unique<BubblewrapSandbox>(program_, filter_.get());
  }

  [[nodiscard]] std::vector<std::string> objections(const Confinement& confinement) const override {
    try {
      return Layout(confinement).objections();
    } catch (const std::runtime_error& error) {
      return {error.what()};
    }
  }

  [[nodiscard]] std::vector<Finding> examine(const std::string& failure) const override {
    return bubblewrap_findings(read_host_facts(), failure);
  }

 private:
  SupervisorProgram program_;
  Fd filter_;
};

}  // namespace

std::unique_ptr<Backend> make_bubblewrap_backend(const std::string& programs) {
  return std::make_unique<BubblewrapBackend>(programs);
}

}  // namespace sbx
