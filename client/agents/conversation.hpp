#pragma once

#include <optional>
#include <string>

namespace sbx::ctl {

/// What the hooks of one conversation remember from call to call. It lies in the runtime directory, which no
/// command can write.
class Conversation {
 public:
  Conversation(const std::string& agent, const std::string& id);

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const;
  void set(const std::string& key, const std::string& value) const;
  void forget(const std::string& key) const;
  /// Drops what no conversation has touched for a month.
  void tidy() const;

 private:
  [[nodiscard]] std::string name_for(const std::string& key) const;

  std::string folder_;
  std::string id_;
};

}  // namespace sbx::ctl
