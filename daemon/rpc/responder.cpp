#include "daemon/rpc/responder.hpp"

#include "daemon/loop/log.hpp"
#include "daemon/rpc/connection.hpp"
#include "platform/posix/shortage.hpp"
#include "policy/policy_error.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

Responder::Responder(std::weak_ptr<Connection> connection, const json::value& id)
    : connection_(std::move(connection)), id_(std::make_shared<const json::value>(id)) {}

void Responder::send(std::string line, Fd attached) const {
  if (const auto client = connection()) client->send(std::move(line), std::move(attached));
}

void Responder::reply(json::object result, Fd attached) const {
  if (!id_->is_null()) send(result_line(*id_, std::move(result)), std::move(attached));
}

void Responder::fail(const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const RpcError& error) {
    send(error_line(*id_, error));
  } catch (const PolicyError& error) {
    send(error_line(*id_, {Fault::invalid_policy, error.what()}));
  } catch (const std::exception& error) {
    log_error(error.what());
    const std::string remedy =
        is_shortage(error) ? "; the daemon has run short, so end some of its runs, sessions or clients" : "";
    send(error_line(*id_, {Fault::internal_error, error.what() + remedy}));
  }
}

Done Responder::then(Callback step) const {
  const auto client = connection();
  return [*this, step = std::move(step), token = client ? client->count_slow_request() : nullptr](
             const std::exception_ptr& failure) { failure ? fail(failure) : guard(step); };
}

void Responder::guard(const Callback& step) const {
  guarded([this](const std::exception_ptr& failure) { fail(failure); }, step);
}

}  // namespace sbx
