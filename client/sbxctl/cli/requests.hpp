#pragma once

#include <functional>

#include "client/client.hpp"
#include "client/sbxctl/cli/command_line.hpp"
#include "protocol/messages/session_request.hpp"

// What all commands do on their way to the daemon and back.
namespace sbx::ctl {

/// Starts the daemon if need be.
Client connect(Socket socket = Socket::broker);
/// From the session options, and this process's directory and environment.
SessionRequest session_request(const Arguments& arguments);
/// The session's fields, with the operands `operation` and `target`.
json::object access_params(const Arguments& arguments);
/// The options with these names, without their dashes, as far as they were given.
json::object given_options(const Arguments& arguments, const std::vector<std::string>& names);
/// Reads all pages of a query, and returns what is wrong with the ledger, if anything.
std::string for_each_entry(Client& client, json::object query,
                           const std::function<void(const Fields&)>& take);

/// Prints the result as JSON if `--json` was given, and else has `for_people` print it.
void present(const Arguments& arguments, const json::object& result,
             const std::function<void(const Fields&)>& for_people);
/// One line of JSON in which no control or direction character is left raw.
void print_json(const json::object& object);

}  // namespace sbx::ctl
