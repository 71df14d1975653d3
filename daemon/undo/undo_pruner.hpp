#pragma once

#include <map>

#include "platform/posix/files.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {

/// Bounds the undo store's size and age, and stores equal content once.
class UndoPruner {
 public:
  static constexpr std::int64_t max_bytes = std::int64_t{8} << 30;
  static constexpr std::size_t max_runs = 10'000;

  explicit UndoPruner(std::string store) : store_(std::move(store)) {}

  void prune();

 private:
  /// Small and in one block, since the daemon holds 10,000 of them for days.
  struct Folder {
    std::pair<std::int64_t, std::uint64_t> key;  ///< The run's number, and a hash of the folder's name.
    std::uint64_t session = 0;
    std::int64_t bytes = 0;
    WallTime expires = 0;
    std::int64_t journal_bytes = -1;  ///< When it was last measured at rest.
    bool is_for_redo = false;         ///< Then it may hold the only copy of a file.
  };
  using Present = std::vector<std::pair<Folder, std::string>>;

  void measure(const std::string& path, Folder& folder);
  void share_content(const std::string& path, const FileStatus& status);
  void evict(Present& present) const;

  std::string store_;
  std::vector<Folder> folders_;                                             ///< In the order of their keys.
  std::map<std::pair<std::int64_t, std::uint64_t>, std::string> contents_;  ///< By size and `tail_digest`.
};

bool is_disk_short(const std::string& path);

}  // namespace sbx
