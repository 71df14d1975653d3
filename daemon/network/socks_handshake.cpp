#include "daemon/network/socks_handshake.hpp"

namespace sbx {
namespace {

constexpr char no_password = 0;
constexpr std::size_t connect_command = 1;
constexpr std::size_t ipv4_type = 1;
constexpr std::size_t name_type = 3;
constexpr std::size_t ipv6_type = 4;

std::optional<Host> read_host(ByteReader& reader, std::size_t type) {
  if (type == name_type) return Host::parse(reader.counted(1));
  const std::string_view bytes = reader.take(type == ipv4_type ? 4 : 16);
  if (reader.failed()) return std::nullopt;
  return Host::of(IpAddress::from_bytes(bytes.data(), bytes.size()));
}

}  // namespace

bool read_socks_greeting(ByteReader& reader) {
  reader.take(1);  // version
  return reader.counted(1).find(no_password) != std::string_view::npos;
}

std::string socks_choice(bool agreed) { return {socks_version, agreed ? no_password : '\xff'}; }

SocksRequest read_socks_request(ByteReader& reader) {
  const std::size_t version = reader.number(1);
  const std::size_t command = reader.number(1);
  reader.take(1);  // reserved
  const std::size_t type = reader.number(1);
  // Nothing tells how long another kind of address is.
  if (type != ipv4_type && type != name_type && type != ipv6_type) return SocksReply::bad_address;
  const std::optional<Host> host = read_host(reader, type);
  const auto port = static_cast<std::uint16_t>(reader.number(2));
  if (!host) return SocksReply::bad_address;
  if (version != socks_version || command != connect_command || port == 0) return SocksReply::bad_command;
  return Destination{*host, port};
}

std::string socks_reply(SocksReply reply) {
  std::string bytes{socks_version, static_cast<char>(reply), 0, ipv4_type};
  return bytes.append(6, '\0');
}

}  // namespace sbx
