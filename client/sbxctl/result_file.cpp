#include "client/sbxctl/result_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <random>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/message.hpp"

namespace sbx::ctl {

ResultFile::ResultFile(const std::string& path) {
  const std::string whole = tidy_path(absolute_path(current_directory(), path));
  const std::string doing = "cannot write the result to " + whole;
  FileStatus status{};
  const bool exists = ::lstat(whole.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) throw SystemError(EISDIR, doing);
  const bool special =
      (is_within(whole, "/dev") && !is_within(whole, "/dev/shm")) || is_within(whole, "/proc");
  if (special || (exists && S_ISFIFO(status.st_mode))) {
    stream_ = open_file(whole, O_WRONLY | O_APPEND | (special ? 0 : O_NOFOLLOW));
    return;
  }
  directory_ = Fd(check(::open(parent_path(whole).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), doing));
  check(::faccessat(directory_.get(), ".", W_OK, 0), doing);
  name_ = base_name(whole);
}

void ResultFile::write(const RunResult& result) const {
  const std::string text = json_line(to_json(result));
  if (stream_) return write_all(stream_.get(), text);
  const std::string doing = "cannot write the result to " + name_;
  const std::string draft = ".sbx-result-" + hexadecimal(std::random_device()(), 8);
  const Fd file(
      check(::openat(directory_.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), doing));
  try {
    write_all(file.get(), text);
    check(::renameat(directory_.get(), draft.c_str(), directory_.get(), name_.c_str()), doing);
  } catch (const SystemError&) {
    ::unlinkat(directory_.get(), draft.c_str(), 0);
    throw;
  }
}

}  // namespace sbx::ctl
