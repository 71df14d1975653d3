#include "daemon/network/byte_reader.hpp"
#include "daemon/network/passage.hpp"
#include "daemon/network/run_network.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

// RFC 1928
constexpr char socks_version = 5;
enum class SocksReply : std::uint8_t {
  connected = 0,
  failure = 1,
  not_allowed = 2,
  unreachable = 4,
  refused = 5,
  bad_command = 7,
  bad_address = 8
};

std::string socks_reply(SocksReply reply) {
  std::string bytes{socks_version, static_cast<char>(reply), 0, 1};
  return bytes.append(6, '\0');
}

std::size_t number_in(const std::string& bytes) { return ByteReader(bytes).number(bytes.size()); }

Task<std::string> take_counted(Passage* passage, std::size_t size_bytes) {
  const std::string size = co_await passage->take(&passage->client, size_bytes);
  co_return co_await passage->take(&passage->client, number_in(size));
}

Task<std::optional<Host>> take_socks_host(Passage* passage, char type) {
  if (type == 3) {
    const std::string name = co_await take_counted(passage, 1);
    co_return Host::parse(name);
  }
  if (type != 1 && type != 4) co_return std::nullopt;
  const std::string bytes = co_await passage->take(&passage->client, type == 1 ? 4 : 16);
  co_return Host::of(IpAddress::from_bytes(bytes.data(), bytes.size()));
}

Task<> serve_socks(Passage* passage) {
  co_await passage->take(&passage->client, 1);
  const std::string methods = co_await take_counted(passage, 1);
  // The connection itself says whose it is, so no password is needed.
  const bool agreed = methods.find('\0') != std::string::npos;
  co_await passage->send(&passage->client, std::string(1, socks_version) + (agreed ? '\0' : '\xff'));
  if (!agreed) co_return;
  const std::string request = co_await passage->take(&passage->client, 4);
  const std::optional<Host> host = co_await take_socks_host(passage, request[3]);
  SocksReply reply = host ? SocksReply::bad_command : SocksReply::bad_address;
  Destination destination;
  if (host || request[3] == 3) {
    const std::string port = co_await passage->take(&passage->client, 2);
    destination = {host.value_or(Host()), static_cast<std::uint16_t>(number_in(port))};
  }
  try {
    if (host && request[0] == socks_version && request[1] == 1 && destination.port != 0) {
      destination = co_await passage->permit(destination);
      co_await passage->reach(destination, false);
      reply = SocksReply::connected;
    }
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

Task<> answer_queries(std::shared_ptr<Passage> passage) {
  for (;;) {
    passage->set_deadline(Passage::time_for_a_request);
    if (passage->client.unread.empty()) {
      const bool more = co_await passage->receive(&passage->client);
      if (!more) co_return;
    }
    const std::string query = co_await take_counted(passage.get(), 2);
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
