#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// All that the policy code sees of the file system. Paths are absolute.
class Disk {
 public:
  Disk() = default;
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  virtual ~Disk() = default;

  [[nodiscard]] virtual bool exists(const std::string& path) const = 0;
  [[nodiscard]] virtual bool is_directory(const std::string& path) const = 0;
  /// Whether a directory of the user's own, at or above the path, keeps them out. A command can open it
  /// again.
  [[nodiscard]] virtual bool is_closed(const std::string&) const { return false; }
  /// Where the symbolic link at `path` points; nothing if it is none.
  [[nodiscard]] virtual std::optional<std::string> link_target(const std::string& path) const = 0;
  /// At most `limit` bytes of a regular file; nothing if it is missing. Any other failure throws.
  [[nodiscard]] virtual std::optional<std::string> read(const std::string& path, std::size_t limit) const = 0;
  /// The names of the directories, not links, among the first `limit` entries.
  [[nodiscard]] virtual std::vector<std::string> subdirectories(const std::string& path,
                                                                std::size_t limit) const = 0;
  /// The names of the links among them.
  [[nodiscard]] virtual std::vector<std::string> links(const std::string& path, std::size_t limit) const = 0;
};

struct LinkChain {
  std::string target;              ///< The real path; for a dangling link, where it would land.
  std::vector<std::string> links;  ///< The real place of each link on the way.
};

LinkChain follow_links(const Disk& disk, std::string_view path);
/// The real path of the entry itself: links are followed in all but the last component.
std::string real_entry(const Disk& disk, std::string_view path);

}  // namespace sbx
