#include "client/sbxctl/result_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <random>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/message.hpp"

namespace sbx::ctl {

namespace {

Fd open_without_links(std::string_view path, const std::string& doing) {
  Fd directory = open_file("/", O_RDONLY | O_DIRECTORY);
  for (auto name = take_component(path); !name.empty(); name = take_component(path)) {
    directory = Fd(check(
        ::openat(directory.get(), std::string(name).c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
        doing));
  }
  return directory;
}

}  // namespace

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
  directory_path_ = real_path(parent_path(whole));
  name_ = base_name(whole);
}

void ResultFile::write(const RunResult& result) const {
  const std::string text = json_line(to_json(result));
  if (stream_) return write_all(stream_.get(), text);
  const std::string doing = "cannot write the result to " + name_;
  // The command may have removed the directory and made it again.
  const Fd directory = status_of(directory_.get()).st_nlink != 0 ? duplicate(directory_.get())
                                                                 : open_without_links(directory_path_, doing);
  const std::string draft = ".sbx-result-" + hexadecimal(std::random_device()(), 8);
  const Fd file(
      check(::openat(directory.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), doing));
  try {
    write_all(file.get(), text);
    check(::renameat(directory.get(), draft.c_str(), directory.get(), name_.c_str()), doing);
  } catch (const SystemError&) {
    ::unlinkat(directory.get(), draft.c_str(), 0);
    throw;
  }
}

}  // namespace sbx::ctl
