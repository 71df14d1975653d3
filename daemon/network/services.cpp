#include "daemon/network/byte_reader.hpp"
#include "daemon/network/passage.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/network/socks_handshake.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

/// Waits until the client has sent all that `read` wants, and takes just that.
template <typename Message>
Task<Message> take_message(Passage* passage, Message (*read)(ByteReader&)) {
  for (;;) {
    std::string& unread = passage->client.unread;
    ByteReader reader(unread);
    Message message = read(reader);
    if (!reader.failed()) {
      unread.erase(0, unread.size() - reader.left());
      co_return message;
    }
    const bool more = co_await passage->receive(&passage->client);
    if (!more) throw SystemError(ECONNRESET, "the message ends early");
  }
}

Task<> serve_socks(Passage* passage) {
  const bool agreed = co_await take_message(passage, read_socks_greeting);
  co_await passage->send(&passage->client, socks_choice(agreed));
  if (!agreed) co_return;
  const SocksRequest request = co_await take_message(passage, read_socks_request);
  if (const auto* fault = std::get_if<SocksReply>(&request))
    co_return co_await passage->acknowledge(socks_reply(*fault));
  Destination destination = std::get<Destination>(request);
  SocksReply reply = SocksReply::connected;
  try {
    destination = co_await passage->permit(destination);
    co_await passage->reach(destination, false);
  } catch (const Unreached& failure) {
    reply = failure.error == ECONNREFUSED ? SocksReply::refused : SocksReply::unreachable;
    if (failure.refused) reply = SocksReply::not_allowed;
  }
  co_await passage->acknowledge(socks_reply(reply));
  if (reply == SocksReply::connected) co_await passage->tunnel(destination);
}

Task<> serve_any_proxy(std::shared_ptr<Passage> passage) {
  passage->set_deadline(Passage::time_for_a_request);
  const bool spoke = co_await passage->receive(&passage->client);
  if (!spoke) co_return;
  if (passage->client.unread.front() == socks_version) {
    co_await serve_socks(passage.get());
  } else {
    co_await serve_http(passage);
  }
}

std::string read_query(ByteReader& reader) { return std::string(reader.counted(2)); }

Task<> answer_queries(std::shared_ptr<Passage> passage) {
  for (;;) {
    passage->set_deadline(Passage::time_for_a_request);
    if (passage->client.unread.empty()) {
      const bool more = co_await passage->receive(&passage->client);
      if (!more) co_return;
    }
    const std::string query = co_await take_message(passage.get(), read_query);
    std::optional<std::string> answer = answer_query(query, passage->network()->names());
    if (!answer) co_return;
    answer->insert(answer->begin(),
                   {static_cast<char>(answer->size() >> 8U), static_cast<char>(answer->size())});
    co_await passage->send(&passage->client, std::move(*answer));
  }
}

Task<> connect_for_command(std::shared_ptr<Passage> passage, EventLoop* loop, Destination destination,
                           bool blocks, std::function<void(int)> ready) {
  // Long enough to hear a nearby refusal, and too short to hold up the caller's event loop.
  constexpr std::chrono::milliseconds time_to_fail{5};
  Timer impatience(*loop);
  int error = 0;
  try {
    destination = co_await passage->permit(destination);
    if (!blocks) impatience.start(time_to_fail, [&ready] { ready(EINPROGRESS); });
    co_await passage->reach(destination, false);
  } catch (const Unreached& failure) {
    error = failure.error;
  } catch (const std::exception&) {
    error = ECONNABORTED;
  }
  impatience.stop();
  ready(error);
  if (error != 0) co_return;
  co_await passage->await_client();
  co_await passage->tunnel(destination);
}

}  // namespace

std::shared_ptr<Link> serve_proxy(LinkOrigin origin, Fd client) {
  const auto passage = std::make_shared<Passage>(std::move(origin));
  passage->adopt(std::move(client));
  passage->start(serve_any_proxy(passage));
  return passage;
}

std::shared_ptr<Link> serve_names(LinkOrigin origin, Fd client) {
  const auto passage = std::make_shared<Passage>(std::move(origin));
  passage->adopt(std::move(client));
  passage->start(answer_queries(passage));
  return passage;
}

std::shared_ptr<Link> serve_tunnel(LinkOrigin origin, const Destination& destination, bool blocks,
                                   std::function<void(int)> ready) {
  EventLoop* loop = &origin.loop;
  const auto passage = std::make_shared<Passage>(std::move(origin));
  passage->start(connect_for_command(passage, loop, destination, blocks, std::move(ready)));
  return passage;
}

}  // namespace sbx
