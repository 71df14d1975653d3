#include "daemon/output/shaped_stream.hpp"

#include <fcntl.h>
#include <algorithm>
#include <utility>
#include "daemon/output/output_shaper.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

constexpr std::size_t most_pending = std::size_t{512} << 10U;

void remove_oldest(const std::string& directory) {
  std::vector<DirectoryEntry> files = list_directory(AT_FDCWD, directory);
  if (files.size() < ShapedStream::max_files) return;
  // The names hold the runs' numbers.
  std::ranges::sort(files, {},
                    [](const DirectoryEntry& file) { return std::pair(file.name.size(), file.name); });
  files.resize(files.size() - ShapedStream::max_files + 1);
  for (const DirectoryEntry& file : files) ::unlink(child_path(directory, file.name).c_str());
}

}  // namespace

/// One thread at a time uses this, but for `abandoned`, which is the loop's.
struct ShapedStream::Work {
  Work(const OutputLimits& limits, std::string name) : shaper(limits), path(std::move(name)) {}

  void open() {
    make_private_directory(parent_path(path));
    remove_oldest(parent_path(path));
    file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
    output.file = path;
  }

  void take() {
    shaper.add(bytes);
    try {
      if (!std::exchange(opened, true)) open();
      if (!file) return;
      write_all(file.get(), std::string_view(bytes).substr(
                                0, static_cast<std::size_t>(max_saved_bytes - output.saved_bytes)));
      output.saved_bytes = std::min(output.saved_bytes + std::ssize(bytes), max_saved_bytes);
    } catch (const SystemError&) {
      // A full disk costs the rest of the file, which the result tells, and not the run.
      file.close();
    }
  }

  void finish() {
    file.close();
    OutputShaper::Shaped shaped = shaper.finish();
    text = std::move(shaped.text);
    output.cuts = shaped.cuts;
  }

  OutputShaper shaper;
  std::string path;
  Fd file;
  bool opened = false;
  std::string bytes;
  std::string text;
  ShapedOutput output;
  bool abandoned = false;
};

ShapedStream::ShapedStream(EventLoop& loop, const OutputLimits& limits, std::string file, Callback resume)
    : loop_(loop), resume_(std::move(resume)), work_(std::make_shared<Work>(limits, std::move(file))) {}

ShapedStream::~ShapedStream() { work_->abandoned = true; }

bool ShapedStream::add(std::string_view bytes) {
  pending_ += bytes;
  advance();
  return pending_.size() < most_pending;
}

void ShapedStream::close(Done done) {
  done_ = std::move(done);
  advance();
}

void ShapedStream::advance() {
  if (busy_ || (pending_.empty() && !done_)) return;
  busy_ = true;
  work_->bytes.swap(pending_);
  pending_.clear();
  const bool last = done_ != nullptr;
  loop_.offload(
      [work = work_, last] {
        work->take();
        if (last) work->finish();
      },
      [this, work = work_, last](const std::exception_ptr&) {
        if (work->abandoned) return;
        if (last) return std::exchange(done_, {})(work->text, work->output);
        busy_ = false;
        advance();
        resume_();
      });
}

}  // namespace sbx
