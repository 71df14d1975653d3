#include "daemon/network/client_hello.hpp"

#include <string>

#include "daemon/network/byte_reader.hpp"

namespace sbx {
namespace {

// RFC 8446, 4.1.2 and 5.1; RFC 6066, 3
using State = ClientHello::State;
constexpr std::size_t handshake_record = 22;
constexpr std::size_t client_hello = 1;

ClientHello read_hello(std::string_view body) {
  ByteReader hello(body);
  hello.take(2 + 32);  // version, random
  hello.counted(1);    // session
  hello.counted(2);    // ciphers
  hello.counted(1);    // compression
  ByteReader extensions(hello.left() == 0 ? "" : hello.counted(2));
  constexpr std::size_t protocols = 16;
  std::optional<Host> name;
  std::optional<bool> offers_http;
  while (extensions.left() != 0) {
    const std::size_t type = extensions.number(2);
    ByteReader extension(extensions.counted(2));
    if (type == protocols) offers_http = extension.counted(2).find("\x08http/1.1") != std::string_view::npos;
    if (type != 0) continue;
    ByteReader names(extension.counted(2));
    // With a second name, the server might pick another than the one that was judged.
    if (name || names.number(1) != 0) return {State::malformed};
    name = Host::parse(names.counted(2));
    if (!name || names.left() != 0 || extension.left() != 0) return {State::malformed};
  }
  return hello.failed() || extensions.failed() ? ClientHello{State::malformed}
                                               : ClientHello{State::whole, name, offers_http};
}

}  // namespace

ClientHello read_tls_greeting(std::string_view bytes) {
  // Some servers skip an alert before the greeting, so any kind of record counts as TLS.
  const bool may_be_record =
      bytes.empty() || (bytes[0] >= 20 && bytes[0] <= 24 && (bytes.size() < 2 || bytes[1] == 3));
  // Some also take any version. Then only a ClientHello counts, since other protocols begin with such bytes
  // too.
  ByteReader start(bytes);
  const bool handshakes = start.number(1) == handshake_record && start.number(1) < 16;
  start.take(1);
  const bool greets = start.number(2) != 0 && start.number(1) == client_hello;
  if (!may_be_record && (!handshakes || (!greets && !start.failed()))) return {State::not_tls};
  std::string handshake;
  for (ByteReader records(bytes);;) {
    const std::size_t type = records.number(1);
    records.take(2);
    const std::string_view fragment = records.counted(2);
    if (records.failed()) return {bytes.size() >= max_greeting_bytes ? State::malformed : State::incomplete};
    if (type != handshake_record || fragment.empty()) return {State::malformed};
    handshake += fragment;
    ByteReader message(handshake);
    if (message.number(1) != client_hello) return {State::malformed};
    if (const std::string_view body = message.counted(3); !message.failed()) return read_hello(body);
  }
}

}  // namespace sbx
