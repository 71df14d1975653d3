#include "client/mcp/named_session.hpp"

#include <boost/json/value.hpp>

#include "policy/lists.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx::mcp {
namespace {

bool is_open(Client& client, const SessionRequest& request) {
  try {
    client.call("session.show", {{"session", request.name.value_or("")}});
    return true;
  } catch (const RpcError& error) {
    if (error.fault() != Fault::unknown_session) throw;
    return false;
  }
}

std::vector<std::string> missing_from(const std::vector<std::string>& present,
                                      std::vector<std::string> wanted) {
  std::erase_if(wanted, [&](const std::string& file) { return contains(present, file); });
  return wanted;
}

[[noreturn]] void refuse(const std::string& name, const std::string& lost) {
  throw RpcError(Fault::session_conflict,
                 "the session " + name + " was closed, or ended with its daemon, and is now without " + lost +
                     "; the user must open it as it was, or restart this server");
}

}  // namespace

json::object NamedSession::open(Client& client, SessionRequest& request) {
  const bool was_open = is_open(client, request);
  SessionRequest opening = request;
  if (terms_ && !was_open) {
    opening.options = reopening(client, request, *terms_);
    if (request.options.profile) request.options.profile = terms_->profile;
  }
  json::object opened = client.call("session.open", to_json(opening));
  Terms now = terms_of(Fields(opened));
  if (!terms_) {
    was_joined_ = was_open;
  } else if (now.temporary_directory != terms_->temporary_directory || now.parent != terms_->parent) {
    require_same(*terms_, now, request.name.value_or(""));
  }
  terms_ = std::move(now);
  return opened;
}

void NamedSession::note(const Fields& session) {
  Terms now = terms_of(session);
  if (terms_ && now.temporary_directory == terms_->temporary_directory && now.parent == terms_->parent)
    terms_ = std::move(now);
}

NamedSession::Terms NamedSession::terms_of(const Fields& session) {
  return {session.text("temporaryDirectory"), session.optional_text("parent"), session.text("profile"),
          session.text("backend"), session.texts("policyFiles")};
}

void NamedSession::require_same(const Terms& before, const Terms& now, const std::string& name) {
  if (now.parent != before.parent) refuse(name, "its parent (" + before.parent.value_or("none") + ")");
  if (now.profile != before.profile) refuse(name, "its profile (" + before.profile + ")");
  if (now.backend != before.backend) refuse(name, "its back end (" + before.backend + ")");
  if (const auto lost = missing_from(now.policy_files, before.policy_files); !lost.empty())
    refuse(name, lost.front());
}

/// It opens nothing, so that no other caller finds the name on a wider session.
SessionOptions NamedSession::reopening(Client& client, SessionRequest request, const Terms& terms) const {
  const std::string name = std::exchange(request.name, std::nullopt).value_or("");
  SessionOptions& options = request.options;
  const bool has_policy = options.policy_file || options.policy_text;
  options.profile = terms.profile;
  options.backend = terms.backend;
  if (terms.parent) {
    // The daemon does not tell what a child's own policy is.
    if (was_joined_ && !has_policy) refuse(name, "the policy that it had as a child of " + *terms.parent);
    options.parent = terms.parent;
    return options;
  }
  // The daemon finds every file by itself but that of `--policy`.
  const json::object found = client.call("policy.validate", to_json(request));
  const auto lost = missing_from(Fields(found).texts("files"), terms.policy_files);
  if (lost.empty()) return options;
  if (!was_joined_ || has_policy || lost.size() > 1 || !lost.front().starts_with('/'))
    refuse(name, lost.front());
  options.policy_file = lost.front();
  return options;
}

}  // namespace sbx::mcp
