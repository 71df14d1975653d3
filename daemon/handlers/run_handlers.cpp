#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"

namespace sbx::handle {
namespace {

/// A run's streams are its own client's alone.
std::shared_ptr<Run> own_run(const Broker& broker, const Fields& params, const Responder& responder) {
  auto run = broker.runs.require(params.text("run"));
  if (run->has_returned()) throw RpcError(Fault::unknown_run, "the run " + run->id() + " has returned");
  if (!run->spec().request.background && run->record().client() != responder.connection())
    throw RpcError(Fault::forbidden, "another client started " + run->id());
  return run;
}

}  // namespace

void start_run(Broker& broker, const Fields& params, const Responder& responder) {
  const auto request = std::make_shared<RunRequest>(read_run_request(params));
  broker.sessions.open(
      request->session, responder.then(), [&broker, request, responder](const auto& session) {
        const auto client = responder.connection();
        if (!client) return;
        RunSpec spec(std::move(*request), *session);
        const bool background = spec.request.background;
        const bool refused =
            background && spec.judge(session->policy().commands).clearance == Clearance::deny;
        const auto run = broker.runs.start(session, std::move(spec), background ? nullptr : client);
        json::object started{{"run", run->id()}, {"session", session->name()}};
        if (!background) return responder.reply(std::move(started));
        started["refused"] = refused;
        // Once its id is out, the ledger must be able to tell that a crash has lost it.
        broker.ledger.when_written([responder, started] { responder.reply(started); });
      });
}

void run_input(Broker& broker, const Fields& params, const Responder& responder) {
  own_run(broker, params, responder)
      ->streams()
      .write_input(params.has("data") ? params.bytes("data") : "", params.flag("end"),
                   [responder] { responder.reply({}); });
}

void resize_run(Broker& broker, const Fields& params, const Responder& responder) {
  own_run(broker, params, responder)->streams().resize(read_terminal_size(params), params.flag("redraw"));
  responder.reply({});
}

void close_output(Broker& broker, const Fields& params, const Responder& responder) {
  own_run(broker, params, responder)->close_output(params.choice<Stream>("stream"));
  responder.reply({});
}

void borrow_output(Broker& broker, const Fields& params, const Responder& responder) {
  Fd pipe = own_run(broker, params, responder)
                ->streams()
                .lend_output(params.choice<Stream>("stream"), responder.connection());
  const bool lent = static_cast<bool>(pipe);
  responder.reply({{"lent", lent}}, std::move(pipe));
}

void return_output(Broker& broker, const Fields& params, const Responder& responder) {
  const auto run = broker.runs.require(params.text("run"));
  if (!run->streams().has_lent_to(responder.connection()))
    throw RpcError(Fault::forbidden, "this client has borrowed nothing of " + run->id());
  run->streams().take_back_output();
  responder.reply({});
}

void signal_run(Broker& broker, const Fields& params, const Responder& responder) {
  const auto run = broker.runs.require(params.text("run"));
  (run->has_returned() && run->is_active() ? run : own_run(broker, params, responder))
      ->signal(static_cast<int>(params.integer("signal", 1, 64)));
  responder.reply({});
}

void cancel_run(Broker& broker, const Fields& params, const Responder& responder) {
  const auto run = broker.runs.require(params.text("run"));
  run->when_gone([responder] { responder.reply({}); });
  run->cancel();
}

}  // namespace sbx::handle
