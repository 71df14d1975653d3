#include "client/put_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

void put_file(const std::string& path, std::string_view text, bool may_replace, mode_t mode) {
  const std::string target = real_path(path);
  const std::string draft = target + ".new" + std::to_string(::getpid());
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  try {
    write_all(file.get(), text);
    check(::fchmod(file.get(), mode), "cannot write " + path);
    check(may_replace ? std::rename(draft.c_str(), target.c_str()) : ::link(draft.c_str(), target.c_str()),
          "cannot write " + path);
  } catch (const SystemError&) {
    ::unlink(draft.c_str());
    throw;
  }
  ::unlink(draft.c_str());
}

}  // namespace sbx
