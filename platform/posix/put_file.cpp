#include "platform/posix/put_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "platform/posix/files.hpp"
#include "platform/posix/flush.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

void put_file_in(int directory, const std::string& name, std::string_view text, const Placing& placing,
                 const std::string& doing) {
  const std::string draft = ".sbx-draft-" + hexadecimal(std::random_device()(), 8);
  const Fd file(check(
      ::openat(directory, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, placing.mode ? 0600 : 0666),
      doing));
  try {
    write_all(file.get(), text);
    // A file system without modes may refuse this.
    if (placing.mode) ::fchmod(file.get(), *placing.mode);
    if (placing.lasting) check(flush_to_disk(file.get()), doing);
    check(placing.may_replace ? ::renameat(directory, draft.c_str(), directory, name.c_str())
                              : ::linkat(directory, draft.c_str(), directory, name.c_str(), 0),
          doing);
  } catch (const SystemError& error) {
    ::unlinkat(directory, draft.c_str(), 0);
    throw SystemError(error.code().value(), doing);
  }
  if (!placing.may_replace) ::unlinkat(directory, draft.c_str(), 0);
}

void put_file(const std::string& path, std::string_view text, bool may_replace, mode_t mode) {
  const std::string target = real_path(path);
  const std::string doing = "cannot write " + path;
  const Fd directory(check(::open(parent_path(target).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), doing));
  put_file_in(directory.get(), std::string(base_name(target)), text, {may_replace, mode, true}, doing);
}

}  // namespace sbx
