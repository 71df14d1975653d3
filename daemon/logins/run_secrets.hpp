#pragma once

#include <list>
#include <optional>
#include <string_view>

#include "daemon/process/helper_process.hpp"
#include "daemon/report/run_record.hpp"
#include "daemon/sessions/session.hpp"

namespace sbx {

/// Gives one run placeholders, in its variables, in files and for git's logins, and knows which it has been
/// given.
class RunSecrets {
 public:
  RunSecrets(EventLoop& loop, Children& children, const Session& session, RunRecord& record)
      : loop_(loop), children_(children), session_(session), record_(record) {}

  /// Before a confined launch.
  void prepare(Environment& environment);
  void serve(const report::Redaction& wanted, const std::function<void(const order::Release&)>& release);
  /// Asks the user's own helpers, and answers as one of git's.
  void ask_git(const Destination& destination, const std::string& description,
               const std::function<void(const std::string&)>& then);
  /// The command has failed. If a secret that cannot be swapped may be why, that is reported.
  void explain_failure();

  /// A request that renews one of the user's OAuth logins.
  struct Refresh {
    HeldSecret secret;  ///< The refresh token, as the user's file has it now.
    const TokenEndpoint* endpoint;
    std::string body;  ///< With that token.
  };
  [[nodiscard]] bool is_token_endpoint(const Destination& destination, const std::string& path) const;
  /// Nothing unless the body has the placeholder of a refresh token that belongs there.
  [[nodiscard]] std::optional<Refresh> refresh_of(const Destination& destination, const std::string& path,
                                                  std::string_view body) const;
  /// Puts the reply's tokens in the user's own file, since the old ones may now be void. Returns them, with
  /// the placeholders that the run is to get.
  std::vector<HeldSecret> take_tokens(const Refresh& refresh, std::string_view reply);

  /// Those that may be sent there.
  [[nodiscard]] std::vector<HeldSecret> for_host(const Destination& destination) const;

 private:
  std::string hand_over(std::string text, const std::vector<StoredSecret>& found, const std::string& source);
  std::string redact_file(const std::string& path, std::string text);
  void redact_variables(Environment& environment);
  void redirect_settings(Environment& environment);
  bool offer_git_helper(Environment& environment) const;
  void add_keyring_logins(const std::string& path, std::string text, std::size_t from,
                          const std::function<void(std::string)>& then);
  void ask_helper(const std::vector<std::string>& words, const std::string& input,
                  const std::function<void(const std::string&)>& then);

  EventLoop& loop_;
  Children& children_;
  const Session& session_;
  RunRecord& record_;
  std::map<std::pair<std::string, std::string>, HeldSecret> given_;  ///< By source and placeholder.
  std::map<std::string, std::string> helpers_said_;
  std::list<std::optional<HelperProcess>> helpers_;
};

}  // namespace sbx
