#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/network/host.hpp"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's name

namespace sbx {

/// One end of a TLS connection, on a socket that does not block and that it does not own.
class TlsStream {
 public:
  enum class Need : std::uint8_t { nothing, input, room, ended };

  /// Towards a command, as that host. `early` is what has been taken from the socket already.
  static std::unique_ptr<TlsStream> as_server(int socket, const Host& host, std::string_view early);
  /// Towards the host, which one of the authorities in those files must vouch for.
  static std::unique_ptr<TlsStream> as_client(int socket, const Host& host,
                                              const std::vector<std::string>& trust);

  TlsStream(ssl_st* state, int socket) : state_(state), socket_(socket) {}
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream();

  // Each says what it takes to go on, and throws a SystemError if the connection has failed.
  Need shake_hands();
  /// Appends what has arrived.
  Need read(std::string& into);
  /// Removes what it has sent. After a need, the same bytes must be offered again.
  Need write(std::string_view& rest);
  void say_goodbye();

 private:
  template <typename Call>
  Need attempt(Call call);

  ssl_st* state_;
  int socket_;
  bool reads_early_ = false;
};

/// The certificate of this daemon's authority, in PEM. Its key never leaves the daemon's memory.
const std::string& authority_certificate();
/// The file of the authorities that the system trusts.
std::string system_trust();
/// The certificates in a PEM text, each in DER.
std::vector<std::string> certificates_in(const std::string& pem);

}  // namespace sbx
