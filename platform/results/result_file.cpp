#include "platform/results/result_file.hpp"

#include <fcntl.h>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

namespace {

bool is_special(const std::string& path) {
  return (is_within(path, "/dev") && !is_within(path, "/dev/shm")) || is_within(path, "/proc");
}

}  // namespace

ResultFile::ResultFile(const std::string& path) {
  const std::string whole = tidy_path(absolute_path(current_directory(), path));
  const std::string doing = "cannot write the result to " + whole;
  FileStatus status{};
  const bool exists = ::lstat(whole.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) throw SystemError(EISDIR, doing);
  const bool special = is_special(whole);
  if (special || (exists && S_ISFIFO(status.st_mode))) {
    stream_ = open_file(whole, O_WRONLY | O_APPEND | (special ? 0 : O_NOFOLLOW));
    return;
  }
  directory_ = Fd(check(::open(parent_path(whole).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), doing));
  check(::faccessat(directory_.get(), ".", W_OK, 0), doing);
  directory_path_ = real_path(parent_path(whole));
  name_ = base_name(whole);
}

ResultFile ResultFile::for_later(const std::string& path, unsigned umask) {
  FileStatus status{};
  if (is_special(tidy_path(path)) || (::lstat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)))
    throw SystemError(EINVAL, "the result of a run in the background can only go to a plain file");
  ResultFile file(path);
  ::unlinkat(file.directory_.get(), file.name_.c_str(), 0);
  file.umask_ = umask;
  return file;
}

ResultFile ResultFile::again(const std::string& path, unsigned umask) {
  ResultFile file;
  file.directory_path_ = parent_path(path);
  file.directory_ = try_enter_without_links(file.directory_path_);
  if (!file.directory_) throw SystemError(errno, "cannot write the result to " + path);
  file.name_ = base_name(path);
  file.umask_ = umask;
  return file;
}

std::string ResultFile::path() const { return child_path(directory_path_, name_); }

void ResultFile::write(const RunResult& result) const {
  const std::string text = json_line(to_json(result));
  if (stream_) return write_all(stream_.get(), text);
  const std::string doing = "cannot write the result to " + name_;
  const Placing placing{.mode = umask_ ? std::optional(static_cast<mode_t>(0666U & ~*umask_)) : std::nullopt};
  try {
    put_file_in(directory_.get(), name_, text, placing, doing);
  } catch (const SystemError& error) {
    if (error.code().value() != ENOENT) throw;
    // The command may have removed the directory and made it again.
    const Fd directory = try_enter_without_links(directory_path_);
    put_file_in(check(directory.get(), doing), name_, text, placing, doing);
  }
}

}  // namespace sbx
