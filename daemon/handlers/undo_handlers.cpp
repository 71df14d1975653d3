#include <string>
#include <vector>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "platform/undo/undo_content.hpp"
#include "protocol/messages/session_request.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::handle {

void begin_undo(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  broker.sessions.open(request, responder.then(),
                       [&broker, responder, environment = request.environment,
                        paths = params.texts("paths")](const auto& session) {
                         std::vector<std::string> covered;
                         for (const std::string& path : paths) {
                           if (session->policy().undo_scope.decide(path, Access::write).allowed)
                             covered.push_back(path);
                         }
                         const auto order =
                             covered.empty()
                                 ? std::nullopt
                                 : broker.undo.order_for(*session, broker.ledger.new_id('r'), 1, environment);
                         if (!order) return responder.reply({{"paths", json::array()}});
                         make_undo_folder(order->folder, order->header);
                         broker.undo.grown();
                         responder.reply({{"paths", encode_bytes(covered)},
                                          {"folder", encode_bytes(order->folder)},
                                          {"maxBytes", order->max_copied_bytes}});
                       });
}

}  // namespace sbx::handle
