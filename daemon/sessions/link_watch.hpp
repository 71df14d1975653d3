#pragma once

#include <map>
#include <optional>
#include <string>

#include "policy/files/disk.hpp"

namespace sbx {

/// The paths on the way to a policy's rules, with where each pointed if it was a link.
class LinkWatch {
 public:
  /// It asks the disk once for each path.
  const std::optional<std::string>& target_of(const std::string& path);
  /// It runs before every command, so it looks only into folders that have changed.
  [[nodiscard]] bool has_changed() const;

 private:
  struct Folder {
    std::map<std::string, std::optional<std::string>> links;
    mutable std::string stamp;  ///< Under which the links were last found the same.
  };

  std::map<std::string, Folder> folders_;
};

/// The real disk, whose links are noted.
class WatchedDisk final : public Disk {
 public:
  explicit WatchedDisk(LinkWatch& watch) : watch_(watch) {}

  [[nodiscard]] bool exists(const std::string& path) const override;
  [[nodiscard]] bool is_directory(const std::string& path) const override;
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return watch_.target_of(path);
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override;
  [[nodiscard]] std::vector<std::string> subdirectories(const std::string& path,
                                                        std::size_t limit) const override;
  [[nodiscard]] std::vector<std::string> links(const std::string& path, std::size_t limit) const override;

 private:
  LinkWatch& watch_;
};

}  // namespace sbx
