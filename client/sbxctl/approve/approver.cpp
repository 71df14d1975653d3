#include "client/sbxctl/approve/approver.hpp"

#include "client/sbxctl/cli/requests.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {

Approver::Approver(std::unique_ptr<Dialog> dialog, const std::optional<std::string>& session,
                   std::string only)
    : dialog_(std::move(dialog)), client_(connect(Socket::admin)), only_(std::move(only)) {
  json::object params;
  if (session) params["session"] = encode_bytes(*session);
  client_->call("approver.attach", std::move(params));
  dialog_->show({{"event", "ready"}});
  // The question that is being asked comes before the reply to any further call.
  if (!only_.empty()) client_->call("session.list");
  deliver();
  ended_ = ended_ || (!only_.empty() && !is_shown_);
}

void Approver::show(const json::object& event) {
  const Fields fields(event);
  if (!only_.empty() && fields.has("id")) {
    if (ended_ || fields.text("id") != only_) return;
    is_shown_ = true;
    ended_ = fields.text("event") != "ask";
  }
  dialog_->show(event);
}

std::vector<pollfd> Approver::sources() const {
  return {{client_->fd(), POLLIN, 0}, {ended_ ? -1 : dialog_->fd(), POLLIN, 0}};
}

bool Approver::serve(const std::vector<pollfd>& polled) {
  // Answers first: one that was typed is for the question that was shown, and not for the next.
  if (polled.at(1).revents != 0) take_answers();
  if (polled.at(0).revents != 0) client_->fill();
  deliver();
  return !is_done();
}

void Approver::take_answers() {
  auto answers = dialog_->read();
  ended_ = !answers;
  if (!answers) return;
  for (json::object& answer : *answers) {
    json::value id = answer.contains("id") ? answer.at("id") : nullptr;
    sent_[client_->send("approver.answer", std::move(answer))] = std::move(id);
  }
}

void Approver::deliver() {
  while (const auto message = client_->buffered()) {
    if (message->method == "approval") show(message->body);
    if (!message->id.is_int64()) continue;
    const auto sent = sent_.extract(message->id.get_int64());
    if (!sent || !message->error) continue;
    dialog_->show({{"event", "error"},
                   {"id", sent.mapped()},
                   {"error", name_of(message->error->fault())},
                   {"message", message->error->what()}});
  }
}

}  // namespace sbx::ctl
