#include "platform/linux/backends/warden_backend.hpp"

#include <sys/socket.h>

#include <stdexcept>

#include "platform/linux/backends/host_findings.hpp"
#include "platform/linux/backends/preload_library.hpp"
#include "platform/linux/filter/filter.hpp"
#include "platform/linux/kernel/claims.hpp"
#include "platform/linux/kernel/file_marks.hpp"
#include "platform/linux/kernel/landlock_ruleset.hpp"
#include "platform/posix/linux/memory_file.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

/// What all wardens of one daemon have in common.
struct Shared {
  SupervisorProgram program;
  Fd filter;
  Fd tree_lock;
  Fd file_marks;
};

class WardenSandbox final : public SessionSandbox {
 public:
  explicit WardenSandbox(const Shared& shared)
      : shared_(shared), claims_(memory_file("sbx-claims")), shelf_(make_socket_pair(SOCK_SEQPACKET)) {
    Claims::prepare(claims_.get());
  }

  Supervisor start(const std::array<int, 3>& streams) override {
    // In the order of warden_descriptors.hpp.
    return shared_.program.start(
        streams, {shared_.filter.get(), shared_.tree_lock.get(), claims_.get(), shelf_.first.get(),
                  shelf_.second.get(), shared_.file_marks.get()});
  }

 private:
  const Shared& shared_;
  Fd claims_;
  std::pair<Fd, Fd> shelf_;
};

class WardenBackend final : public Backend {
 public:
  explicit WardenBackend(const std::string& programs)
      : shared_{SupervisorProgram(programs + "/sbx-warden", true), {}, {}, {}} {}

  [[nodiscard]] std::string name() const override { return "warden"; }
  [[nodiscard]] Abilities abilities() const override {
    return {.sees_every_refusal = true,
            .keeps_changes = true,
            .connects_directly = true,
            .guards_later_files = true,
            .judges_writes = true,
            .preload = preload_library(),
            .enforces =
                "every rule, also patterns and paths that do not exist yet; changes reach running commands",
            .observes = "every refusal; a call waits while you are asked, and a run can be undone"};
  }

  std::unique_ptr<SessionSandbox> open_sandbox() override {
    if (!shared_.filter) prepare();
    return std::make_unique<WardenSandbox>(shared_);
  }

  [[nodiscard]] std::vector<Finding> examine(const std::string& failure) const override {
    return warden_findings(read_host_facts(), failure);
  }

 private:
  void prepare() {
    if (landlock_version() < 2) {
      throw std::runtime_error("it needs Linux 5.19 or later, with landlock in /sys/kernel/security/lsm");
    }
    shared_.tree_lock = memory_file("sbx-tree-lock");
    shared_.file_marks = memory_file("sbx-file-marks");
    FileMarks::prepare(shared_.file_marks.get());
    shared_.filter = memory_file("sbx-filter", compile_filter());
  }

  Shared shared_;
};

}  // namespace

std::unique_ptr<Backend> make_warden_backend(const std::string& programs) {
  return std::make_unique<WardenBackend>(programs);
}

}  // namespace sbx
