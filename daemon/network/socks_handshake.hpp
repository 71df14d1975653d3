#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "daemon/network/byte_reader.hpp"
#include "policy/network/host.hpp"

// The messages of RFC 1928, without I/O. What is read counts only if the reader has not failed.
namespace sbx {

constexpr char socks_version = 5;

enum class SocksReply : std::uint8_t {
  connected = 0,
  not_allowed = 2,
  unreachable = 4,
  refused = 5,
  bad_command = 7,
  bad_address = 8
};

/// Where to connect, or why the request cannot be served.
using SocksRequest = std::variant<Destination, SocksReply>;

/// Whether the client can do without a password. None is needed: the connection itself says whose it is.
bool read_socks_greeting(ByteReader& reader);
std::string socks_choice(bool agreed);

SocksRequest read_socks_request(ByteReader& reader);
std::string socks_reply(SocksReply reply);

}  // namespace sbx
