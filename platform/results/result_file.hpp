#pragma once

#include <string>

#include "platform/posix/fd.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

/// The file of `--result`. It is written outside the sandbox, maybe in a folder that the command can
/// change, so its directory is pinned before the run, and a link at its name is replaced and not followed.
class ResultFile {
 public:
  /// Throws if it could not be written, so that the command is not run in vain.
  explicit ResultFile(const std::string& path);
  /// For a result that comes long after, from another process. It must be a plain file, and an old one is
  /// removed now, or it would pass for this run's.
  static ResultFile for_later(const std::string& path, unsigned umask);
  /// Such a file in yet another process, from its `path` and `umask`. It follows no link on the way.
  static ResultFile again(const std::string& path, unsigned umask);

  [[nodiscard]] std::string path() const;
  [[nodiscard]] unsigned umask() const { return umask_.value_or(0); }
  void write(const RunResult& result) const;

 private:
  ResultFile() = default;

  Fd stream_;  ///< For a device or a pipe.
  Fd directory_;
  std::string directory_path_;
  std::string name_;
  std::optional<unsigned> umask_;
};

}  // namespace sbx
