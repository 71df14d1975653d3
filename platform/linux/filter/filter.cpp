#include "platform/linux/filter/filter.hpp"

#include <linux/filter.h>
#include <seccomp.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <set>
#include <vector>

#include "platform/linux/gate/system_calls.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/linux/memory_file.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

using Program = std::vector<sock_filter>;

class Builder {
 public:
  Builder() : context_(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release) {
    if (!context_) throw SystemError(ENOMEM, "seccomp_init");
    expect(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
    // Without this, libseccomp asks the running kernel what it supports, which a filter may forbid.
    expect(::seccomp_api_set(6));
    expect(::seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2));
  }

  void add(std::uint32_t action, int number, const std::vector<scmp_arg_cmp>& conditions) {
    expect(::seccomp_rule_add_array(context_.get(), action, number, static_cast<unsigned>(conditions.size()),
                                    conditions.data()));
  }

  Program finish() {
    const Fd file = memory_file("sbx-bpf");
    expect(::seccomp_export_bpf(context_.get(), file.get()));
    check(::lseek(file.get(), 0, SEEK_SET), "lseek");
    const std::string bytes = read_all(file.get());
    Program program(bytes.size() / sizeof(sock_filter));
    std::memcpy(program.data(), bytes.data(), bytes.size());
    return program;
  }

 private:
  static void expect(int result) {
    if (result < 0) throw SystemError(-result, "libseccomp");
  }

  std::unique_ptr<void, void (*)(void*)> context_;
};

/// libseccomp cannot say "trap for these arguments, allow for all others, and refuse unknown calls". These
/// instructions go before its own, and refuse each range of numbers between known calls.
Program refuse_unknown_calls() {
  std::set<std::uint32_t> known;
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& call : group.calls) {
      if (call.number >= 0 && (group.treatment == Treatment::passed || call.handle != nullptr))
        known.insert(static_cast<std::uint32_t>(call.number));
    }
  }
  Program program{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  const auto refuse = [&program](std::uint32_t first, std::uint32_t last) {
    program.push_back({BPF_JMP | BPF_JGE, 0, 2, first});
    program.push_back({BPF_JMP | BPF_JGT, 1, 0, last});
    program.push_back({BPF_RET, 0, 0, SCMP_ACT_ERRNO(ENOSYS)});
  };
  std::uint32_t next = 0;
  for (const std::uint32_t number : known) {
    if (number != next) refuse(next, number - 1);
    next = number + 1;
  }
  refuse(next, UINT32_MAX);
  return program;
}

std::vector<scmp_arg_cmp> comparisons(const Condition& when) {
  if (when.mask != 0) return {{when.argument, SCMP_CMP_MASKED_EQ, when.mask, when.value}};
  if (when.nonzero) return {{when.argument, SCMP_CMP_NE, 0, 0}};
  return {};
}

std::string for_known_calls(const Program& second) {
  Program program = refuse_unknown_calls();
  program.insert(program.end(), second.begin(), second.end());
  return {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)};
}

}  // namespace

std::string compile_filter() {
  Builder builder;
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& call : group.calls) {
      if (call.number >= 0 && call.handle != nullptr)
        builder.add(SCMP_ACT_NOTIFY, call.number, comparisons(call.when));
    }
  }
  return for_known_calls(builder.finish());
}

std::string compile_filter(const std::vector<RefusedCall>& refused) {
  Builder builder;
  for (const RefusedCall& call : refused)
    builder.add(SCMP_ACT_ERRNO(static_cast<std::uint32_t>(call.error)), call.number, comparisons(call.when));
  return for_known_calls(builder.finish());
}

}  // namespace sbx
