#include "daemon/handlers/handlers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "daemon/handlers/broker.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/messages/session_request.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {
namespace {

using Row = std::pair<std::string_view, Handler*>;

constexpr auto handlers = std::to_array<Row>({
    {"hello", nullptr},
    {"run.start", handle::start_run},
    {"run.input", handle::run_input},
    {"run.closeOutput", handle::close_output},
    {"run.borrowOutput", handle::borrow_output},
    {"run.returnOutput", handle::return_output},
    {"run.signal", handle::signal_run},
    {"run.cancel", handle::cancel_run},
    {"run.resize", handle::resize_run},
    {"run.list", handle::list_runs},
    {"run.show", handle::show_run},
    {"run.logs", handle::read_logs},
    {"run.wait", handle::wait_for_run},
    {"run.watch", handle::watch_run},
    {"session.open", handle::open_session},
    {"session.list", handle::list_sessions},
    {"session.show", handle::show_session},
    {"session.describe", handle::describe},
    {"session.close", handle::close_session},
    {"policy.show", handle::show_policy},
    {"policy.validate", handle::validate_policy},
    {"policy.check", handle::check_policy},
    {"events.subscribe", handle::subscribe},
    {"daemon.status", handle::status},
    {"access.request", handle::request_access},
    {"approver.attach", handle::attach_approver},
    {"approver.answer", handle::answer_question},
    {"grant.add", handle::add_grant},
    {"grant.list", handle::list_grants},
    {"grant.revoke", handle::revoke_grant},
    {"policy.reload", handle::reload_policy},
    {"session.setProfile", handle::set_profile},
    {"ledger.read", handle::read_ledger},
    {"project.show", handle::show_project},
    {"project.trust", handle::trust_project},
    {"undo.begin", handle::begin_undo},
    {"daemon.shutdown", handle::shutdown},
});

static_assert(std::ranges::equal(handlers, methods, {}, &Row::first, &Method::name),
              "one handler for each method");

const Method& find_method(const std::string& name) {
  const auto* const method = std::ranges::find(methods, name, &Method::name);
  if (method != methods.end()) return *method;
  std::vector<std::string> names(methods.size());
  std::ranges::transform(methods, names.begin(), &Method::name);
  throw RpcError(Fault::unknown_method,
                 "no method \"" + name.substr(0, 80) + "\"; the nearest is " + nearest(name, names));
}

json::object hello(const Fields& params, Socket socket) {
  if (params.integer("protocol") != protocol_version) {
    throw RpcError(Fault::unsupported_protocol,
                   "this daemon, sbxd " SBX_VERSION
                   ", speaks protocol 1; if sbx was upgraded, run: sbxctl shutdown");
  }
  for (const std::string& wanted : params.texts("capabilities")) {
    if (contains(capabilities, wanted)) continue;
    throw RpcError(Fault::unsupported_capability, "this daemon lacks \"" + wanted.substr(0, 80) +
                                                      "\"; upgrade sbx, then run: sbxctl shutdown");
  }
  return {{"protocol", protocol_version},
          {"version", SBX_VERSION},
          {"socket", name_of(socket)},
          {"capabilities", json::array(capabilities.begin(), capabilities.end())}};
}

/// Whichever method names a session that an earlier daemon had, it finds that session as it was.
void call_with_session(Broker& broker, Handler* handler, const Fields& params, const Responder& responder) {
  const bool may_name = params.has("session") && handler != handle::close_session &&
                        handler != handle::read_ledger && handler != handle::list_runs &&
                        handler != handle::subscribe;
  const json::value* named = may_name ? &params.raw().at("session") : nullptr;
  if (const json::object* options = named != nullptr ? named->if_object() : nullptr) {
    named = options->if_contains("name");
    if (named != nullptr && named->is_string() &&
        !broker.session_records.has(std::string(named->get_string())))
      named = options->if_contains("parent");
  }
  const std::string name = named != nullptr && named->is_string() ? std::string(named->get_string()) : "";
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos ||
      broker.open_sessions.named(name))
    return handler(broker, params, responder);
  broker.sessions.restore(
      name, read_environment(params, "env"), responder.then(),
      [&broker, handler, copy = params.raw(), responder] { handler(broker, Fields(copy), responder); });
}

}  // namespace

Connection::Service serve_methods(Broker& broker, Socket socket) {
  return [&broker, socket, greeted = false](const Message& message, const Responder& responder) mutable {
    responder.guard([&] {
      const Method& method = find_method(message.method);
      Handler* const handler = std::ranges::find(handlers, method.name, &Row::first)->second;
      if (socket < method.least)
        throw RpcError(Fault::forbidden,
                       message.method + " is the user's to call, on admin.sock or with sbxctl");
      if (!greeted && handler != nullptr)
        throw RpcError(Fault::hello_required, R"(first call hello with {"protocol": 1})");
      message.fields().only(method.fields.empty() ? std::vector<std::string>() : split(method.fields, ' '));
      if (handler != nullptr) return call_with_session(broker, handler, message.fields(), responder);
      responder.reply(hello(message.fields(), socket));
      greeted = true;
    });
  };
}

}  // namespace sbx
