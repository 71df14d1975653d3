#include "client/remote_run.hpp"

#include <utility>

#include "protocol/rpc/bytes.hpp"

namespace sbx {

RemoteRun::RemoteRun(Client& client, const RunRequest& request) : client_(client) {
  const json::object started = client.call("run.start", to_json(request));
  id_ = Fields(started).text("run");
  session_ = Fields(started).text("session");
}

RemoteRun::RemoteRun(Client& client, std::string id, std::string session, std::int64_t offset)
    : client_(client),
      id_(std::move(id)),
      session_(std::move(session)),
      offset_(offset),
      return_request_(client_.send("run.wait", {{"run", id_}})) {
  read_on();
}

void RemoteRun::read_on() const {
  log_request_ = client_.send("run.logs", {{"run", id_}, {"offset", offset_}, {"follow", !returned_}});
}

void RemoteRun::resize(TerminalSize size, bool redraw) {
  client_.send("run.resize",
               {{"run", id_}, {"rows", size.rows}, {"columns", size.columns}, {"redraw", redraw}});
}

std::optional<RunEvent> RemoteRun::interpret_reply(const Message& message) const {
  if (message.error) throw RpcError(*message.error);
  const Fields reply = message.fields();
  if (message.id == result_request_) return read_run_result(reply.object("result"));
  // What the job has left running may keep its log open for ever, so only what is there now is read.
  if (message.id == return_request_) {
    if (!std::exchange(returned_, true)) read_on();
    return std::nullopt;
  }
  offset_ = reply.integer("next");
  if (reply.flag("ended") || (returned_ && !reply.flag("more"))) {
    returned_ = true;
    result_request_ = client_.send("run.wait", {{"run", id_}});
  } else {
    read_on();
  }
  return Output{Stream::output, reply.bytes("data"), reply.integer("dropped")};
}

void RemoteRun::write_input(std::string_view bytes, bool last) {
  input_request_ = client_.send("run.input", {{"run", id_}, {"data", encode_bytes(bytes)}, {"end", last}});
}

void RemoteRun::close_output(Stream stream) {
  client_.send("run.closeOutput", {{"run", id_}, {"stream", name_of(stream)}});
}
void RemoteRun::signal(int number) { client_.send("run.signal", {{"run", id_}, {"signal", number}}); }
void RemoteRun::cancel() { client_.send("run.cancel", {{"run", id_}}); }

std::optional<RunEvent> RemoteRun::interpret(const Message& message) const {
  if (message.id == log_request_ || message.id == return_request_ || message.id == result_request_)
    return interpret_reply(message);
  if (message.id == input_request_) {
    // The run may have ended while the input was on its way.
    if (message.error && message.error->fault() != Fault::unknown_run) throw RpcError(*message.error);
    return message.error ? std::nullopt : std::optional<RunEvent>(InputTaken{});
  }
  const Fields fields = message.fields();
  if (!message.method.starts_with("run.") || fields.text("run") != id_) return std::nullopt;
  if (message.method == "run.output") return Output{fields.choice<Stream>("stream"), fields.bytes("data")};
  if (message.method == "run.violation") return read_violation(fields.object("violation"));
  if (message.method == "run.waiting") {
    return Waiting{fields.text("question"), fields.choice<Moment>("when"), fields.text("operation"),
                   fields.bytes("target")};
  }
  if (message.method == "run.resumed")
    return Resumed{fields.text("question"), fields.choice<Approval>("approval")};
  if (message.method == "run.retrying") return Retrying{};
  if (message.method == "run.finished") return read_run_result(fields.object("result"));
  return std::nullopt;
}

RunEvent RemoteRun::next() {
  for (;;) {
    if (auto event = interpret(client_.receive())) return std::move(*event);
  }
}

}  // namespace sbx
