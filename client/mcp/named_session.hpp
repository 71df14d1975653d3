#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/client.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx::mcp {

/// What confines a session that has a name. Whoever opened it may have given options that the server was not
/// given, and the daemon forgets them when the session closes.
class NamedSession {
 public:
  /// As `session.open`, but it throws rather than come back to a session with other terms than the last.
  /// A profile that `request` names follows the user's switch.
  json::object open(Client& client, SessionRequest& request);
  /// Takes in a change of the open session's policy.
  void note(const Fields& session);

 private:
  struct Terms {
    std::string temporary_directory;  ///< New each time that the session, or a child's parent, is opened.
    std::optional<std::string> parent;
    std::string profile;
    std::string backend;
    std::vector<std::string> policy_files;
  };

  static Terms terms_of(const Fields& session);
  static void require_same(const Terms& before, const Terms& now, const std::string& name);
  [[nodiscard]] SessionOptions reopening(Client& client, SessionRequest request, const Terms& terms) const;

  std::optional<Terms> terms_;
  bool was_joined_ = false;  ///< It was first opened by another.
};

}  // namespace sbx::mcp
