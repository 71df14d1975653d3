#include "daemon/handlers/handlers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/rpc/methods.hpp"

namespace sbx {
namespace {

using Row = std::pair<std::string_view, Handler*>;

constexpr auto handlers = std::to_array<Row>({
    {"hello", handle::hello},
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
    {"daemon.shutdown", handle::shutdown},
});

static_assert(std::ranges::equal(handlers, methods, {}, &Row::first, &Method::name),
              "one handler for each method");

}  // namespace

Handler* handler_for(std::string_view method) {
  return std::ranges::find(handlers, method, &Row::first)->second;
}

}  // namespace sbx
