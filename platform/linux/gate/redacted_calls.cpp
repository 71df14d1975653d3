#include "platform/linux/gate/redacted_calls.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "platform/linux/kernel/read_mark.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::gated {

namespace {

Refusal refusal_of_secret(const std::string& path, Access access, Cause cause = {}) {
  const FileRule rule{escape_wildcards(path), Effect::deny,   Access::read,
                      Rank::credential,       Layer::profile, redaction_origin};
  Violation violation = file_violation(path, {access, false, &rule});
  violation.cause = std::move(cause);
  return Refusal(std::move(violation));
}

}  // namespace

bool is_redacted(Call& call, const std::string& path) { return !path.empty() && call.rules().redacts(path); }

void require_unredacted(Call& call, const std::string& path, Access access) {
  if (is_redacted(call, path)) throw refusal_of_secret(path, access);
}

void require_no_redacted_below(Call& call, const std::string& folder) {
  if (!call.rules().at(folder).may_hold(Effect::deny, Access::read)) return;
  for (const FileRule& rule : call.rules().list()) {
    if (const std::string path = rule.redacts() ? unescape_wildcards(rule.pattern) : "";
        !path.empty() && is_within(path, folder))
      require_unredacted(call, path, Access::remove);
  }
}

std::string exchange_secrets(Call& call, const std::string& path, const std::optional<std::string>& edited) {
  constexpr std::size_t most_attempts = 4;
  for (const auto& [request, answer] : call.redactions) {
    if (request.path != path || request.edited != edited) continue;
    if (answer.error == 0) return answer.text;
    throw refusal_of_secret(path, edited ? Access::write : Access::read, {Reason::secret, answer.text});
  }
  if (call.redactions.size() == most_attempts) throw SystemError(EAGAIN, "the file keeps changing");
  throw NeedsRedaction({0, path, edited});
}

Fd open_redacted_copy(Call& call, const Pinned& file, int flags) {
  check(::faccessat(AT_FDCWD, file.handle().c_str(), R_OK, AT_EACCESS), "access");
  const std::string content = exchange_secrets(call, file.path, std::nullopt);
  const std::string name =
      copy_mark + hexadecimal(file.status.st_dev, 16) + hexadecimal(file.status.st_ino, 16);
  const Fd copy(check(::memfd_create(name.c_str(), MFD_CLOEXEC), "memfd_create"));
  write_all(copy.get(), content);
  const std::array times{file.status.st_atim, file.status.st_mtim};
  ::futimens(copy.get(), times.data());
  Fd opened = open_file(own_fd_path(copy.get()), O_RDONLY | (flags & O_NONBLOCK));
  ::fchmod(copy.get(), file.status.st_mode & 0666U);
  return opened;
}

}  // namespace sbx::gated
