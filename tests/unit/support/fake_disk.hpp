#pragma once

#include <map>
#include <set>
#include <string>

#include "policy/files/disk.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"

namespace sbx {

/// A file system in memory. Adding an entry adds its parents.
class FakeDisk final : public Disk {
 public:
  void add_directory(std::string path) {
    while (directories_.insert(path).second) path = parent_path(path);
  }
  void add_file(const std::string& path, const std::string& text = "") {
    add_directory(parent_path(path));
    files_[path] = text;
  }
  void add_link(const std::string& path, const std::string& target) {
    add_directory(parent_path(path));
    links_[path] = target;
  }

  [[nodiscard]] bool exists(const std::string& path) const override {
    const std::string entry = real_entry(*this, path);
    return directories_.contains(entry) || files_.contains(entry) || links_.contains(entry);
  }
  [[nodiscard]] bool is_directory(const std::string& path) const override {
    return directories_.contains(follow_links(*this, path).target);
  }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return links_.contains(path) ? std::optional(links_.at(path)) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override {
    if (is_directory(path)) throw PolicyError(path + " is not a regular file");
    const auto file = files_.find(follow_links(*this, path).target);
    return file == files_.end() ? std::nullopt : std::optional(file->second.substr(0, limit));
  }
  [[nodiscard]] std::vector<std::string> subdirectories(const std::string& path,
                                                        std::size_t limit) const override {
    std::vector<std::string> names;
    for (auto below = directories_.upper_bound(path);
         below != directories_.end() && below->starts_with(path) && names.size() < limit; ++below) {
      if (parent_path(*below) == path) names.emplace_back(base_name(*below));
    }
    return names;
  }

  [[nodiscard]] std::vector<std::string> links(const std::string& path, std::size_t limit) const override {
    std::vector<std::string> names;
    for (const auto& [link, target] : links_) {
      if (parent_path(link) == path && names.size() < limit) names.emplace_back(base_name(link));
    }
    return names;
  }

 private:
  std::set<std::string> directories_{"/"};
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> links_;
};

}  // namespace sbx
