#pragma once

#include <functional>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"

namespace sbx {

/// Who first pointed a ref of one repository at each commit: the user, or a command. A command can forge
/// refs, so this is kept in sbx's state folder. Calls throw a SystemError if it cannot be read or written.
///
/// The record is *open* from before a command changes a ref until no command can go on doing so. What is new
/// when it is opened is the user's, and what is new when it is closed is a command's. A crash leaves it open.
class RefRecord {
 public:
  struct Tip {
    std::string id;
    bool is_users;
  };

  RefRecord(const std::string& state_directory, std::string git_directory);

  /// Nobody can close the record for as long as this object lives. `is_suspect` says that the refs which are
  /// there already may be a command's.
  void open(bool is_suspect);
  /// Returns false, and leaves it open, if a ref could still change unseen. `is_steady` judges one ref file.
  bool try_close(const std::function<bool(const std::string&)>& is_steady);
  /// The oldest first.
  std::vector<Tip> tips();

 private:
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] std::vector<Tip> recorded() const;
  /// Appends the ids that are not yet recorded, and then the mark.
  void add_new(const std::vector<std::string>& ids, bool are_users, char mark) const;

  std::string directory_;
  Fd file_;
};

}  // namespace sbx
