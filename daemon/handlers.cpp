#include "daemon/handlers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/methods.hpp"

namespace sbx {
namespace {

using Row = std::pair<std::string_view, Handler*>;

constexpr auto handlers = std::to_array<Row>({
    {"hello", handle::hello},
    {"run.start", handle::start_run},
    {"run.input", handle::run_input},
    {"run.closeOutput", handle::close_output},
    {"run.signal", handle::signal_run},
    {"run.cancel", handle::cancel_run},
    {"session.open", handle::open_session},
    {"session.list", handle::list_sessions},
    {"session.show", handle::show_session},
    {"session.close", handle::close_session},
    {"policy.show", handle::show_policy},
    {"policy.validate", handle::validate_policy},
    {"policy.check", handle::check_policy},
    {"events.subscribe", handle::subscribe},
    {"daemon.status", handle::status},
    {"daemon.shutdown", handle::shutdown},
});

static_assert(std::ranges::equal(handlers, methods, {}, &Row::first, &Method::name),
              "one handler for each method");

}  // namespace

Handler* handler_for(std::string_view method) {
  return std::ranges::find(handlers, method, &Row::first)->second;
}

}  // namespace sbx
