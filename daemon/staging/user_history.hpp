#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/protection/ref_record.hpp"
#include "policy/protection/harm.hpp"

namespace sbx {

/// The commits of one repository that are the user's: those that their refs lead to, short of a command's.
/// The repository is hostile, so each object is checked against its id.
class UserHistory {
 public:
  struct Object {
    std::string type;
    std::string bytes;
  };
  /// Nothing if there is no such object.
  using Reader = std::function<std::optional<Object>(const std::string& id)>;

  static constexpr std::size_t max_commits = 20'000;

  UserHistory(std::vector<RefRecord::Tip> tips, Reader reader)
      : tips_(std::move(tips)), reader_(std::move(reader)) {}

  /// Whether one of them has this version at a path, given from the work tree's top. It is not the user's if
  /// a command committed it first.
  bool holds(const std::string& path, const Version& version);
  /// For any two commits. False also if that cannot be shown.
  bool descends(const std::string& later, const std::string& earlier);

 private:
  struct Commit {
    std::string tree;
    std::vector<std::string> parents;
  };

  std::optional<Object> read(const std::string& id);
  /// Null if it is no commit, nor a tag of one.
  const Commit* commit(const std::string& id);
  /// The entry's mode and id; empty if it is absent, and nothing if that cannot be told.
  std::optional<std::string> entry(const std::string& tree, std::string_view path);

  std::vector<RefRecord::Tip> tips_;
  Reader reader_;
  std::map<std::string, std::optional<Commit>> commits_;
  std::map<std::pair<std::string, std::string>, std::optional<std::string>> entries_;
};

}  // namespace sbx
