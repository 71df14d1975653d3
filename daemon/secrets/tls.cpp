#include "daemon/secrets/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <map>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

namespace {

template <auto Free>
struct Freeing {
  void operator()(auto* pointer) const { Free(pointer); }
};
using Key = std::unique_ptr<EVP_PKEY, Freeing<::EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Freeing<::X509_free>>;
using Context = std::unique_ptr<SSL_CTX, Freeing<::SSL_CTX_free>>;
using Bio = std::unique_ptr<BIO, Freeing<::BIO_free>>;
using Extensions = std::vector<std::pair<int, std::string>>;

void require_tls(bool succeeded) {
  const char* const reason = succeeded ? nullptr : ::ERR_reason_error_string(::ERR_get_error());
  if (!succeeded) throw SystemError(EPROTO, reason != nullptr ? reason : "TLS");
}

Key make_key() {
  Key key(::EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require_tls(key != nullptr);
  return key;
}

/// Without an issuer it signs itself.
Certificate certify(EVP_PKEY* key, const char* name, const Extensions& extensions, X509* issuer,
                    EVP_PKEY* signer) {
  constexpr long day = 86400;
  static long serial = ::time(nullptr);
  Certificate made(::X509_new());
  require_tls(made != nullptr);
  X509* const certificate = made.get();
  ::X509_set_version(certificate, 2);
  ::ASN1_INTEGER_set(::X509_get_serialNumber(certificate), ++serial);
  ::X509_gmtime_adj(::X509_getm_notBefore(certificate), -day);
  ::X509_gmtime_adj(::X509_getm_notAfter(certificate), (issuer != nullptr ? 30 : 3650) * day);
  ::X509_NAME_add_entry_by_txt(::X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  if (issuer == nullptr) issuer = certificate;
  ::X509_set_issuer_name(certificate, ::X509_get_subject_name(issuer));
  ::X509_set_pubkey(certificate, key);
  X509V3_CTX context{};
  ::X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, Freeing<::X509_EXTENSION_free>> extension(
        ::X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
    require_tls(extension && ::X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  require_tls(::X509_sign(certificate, signer, ::EVP_sha256()) > 0);
  return made;
}

Context make_context(const SSL_METHOD* method) {
  Context context(::SSL_CTX_new(method));
  require_tls(context != nullptr);
  // HTTP says where its messages end, and many servers close without a word.
  ::SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  ::SSL_CTX_ctrl(
      context.get(), SSL_CTRL_MODE,
      SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS,
      nullptr);
  ::SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  ::SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_READ_AHEAD, 1, nullptr);
  ::SSL_CTX_set_default_read_buffer_len(context.get(), 65536);
  return context;
}

struct Authority {
  Key key = make_key();
  Key hosts_key = make_key();
  // Strict clients, such as Python 3.13, want each of these.
  Certificate certificate = certify(key.get(), "sbx sandbox authority",
                                    {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                     {NID_key_usage, "critical,keyCertSign"},
                                     {NID_subject_key_identifier, "hash"}},
                                    nullptr, key.get());
  Context context = make_context(::TLS_server_method());
};

const Authority& authority() {
  static const Authority made;
  return made;
}

int choose_http(SSL* /*state*/, const unsigned char** chosen, unsigned char* size,
                const unsigned char* /*offered*/, unsigned /*offered_size*/, void* /*argument*/) {
  *chosen = reinterpret_cast<const unsigned char*>("http/1.1");
  *size = 8;
  return SSL_TLSEXT_ERR_OK;
}

/// Loading a system's authorities takes a tenth of a second.
SSL_CTX* context_trusting(const std::vector<std::string>& files) {
  static std::map<std::string, Context> contexts;
  std::string key;
  for (const std::string& file : files) key += file + stamp_of(file);
  if (contexts.size() > 16) contexts.clear();
  Context& context = contexts[key];
  if (context) return context.get();
  context = make_context(::TLS_client_method());
  ::SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  for (const std::string& file : files) {
    FileStatus status{};
    if (::stat(file.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) ::SSL_CTX_load_verify_dir(context.get(), file.c_str());
    if (S_ISREG(status.st_mode)) ::SSL_CTX_load_verify_file(context.get(), file.c_str());
  }
  return context.get();
}

std::unique_ptr<TlsStream> make_stream(SSL* state, int socket) {
  require_tls(state != nullptr);
  auto stream = std::make_unique<TlsStream>(state, socket);
  require_tls(::SSL_set_fd(state, socket) == 1);
  return stream;
}

}  // namespace

std::unique_ptr<TlsStream> TlsStream::as_server(int socket, const Host& host, std::string_view early) {
  const Authority& ours = authority();
  const Certificate certificate =
      certify(ours.hosts_key.get(), "sbx sandbox proxy",
              {{NID_subject_alt_name, host.address ? "IP:" + host.address->text() : "DNS:" + host.name},
               {NID_ext_key_usage, "serverAuth"},
               {NID_authority_key_identifier, "keyid"}},
              ours.certificate.get(), ours.key.get());
  ::SSL_CTX_set_alpn_select_cb(ours.context.get(), choose_http, nullptr);
  auto stream = make_stream(::SSL_new(ours.context.get()), socket);
  SSL* const state = stream->state_;
  require_tls(::SSL_use_certificate(state, certificate.get()) == 1 &&
              ::SSL_use_PrivateKey(state, ours.hosts_key.get()) == 1);
  ::SSL_set_num_tickets(state, 0);
  ::SSL_set0_rbio(state, ::BIO_new(::BIO_s_mem()));
  ::BIO_write(::SSL_get_rbio(state), early.data(), static_cast<int>(early.size()));
  stream->reads_early_ = true;
  ::SSL_set_accept_state(state);
  return stream;
}

std::unique_ptr<TlsStream> TlsStream::as_client(int socket, const Host& host,
                                                const std::vector<std::string>& trust) {
  auto stream = make_stream(::SSL_new(context_trusting(trust)), socket);
  std::string name = host.address ? host.address->text() : host.name;
  require_tls(::SSL_set1_host(stream->state_, name.c_str()) == 1);
  if (!host.address)
    ::SSL_ctrl(stream->state_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  ::SSL_set_connect_state(stream->state_);
  return stream;
}

TlsStream::~TlsStream() { ::SSL_free(state_); }

template <typename Call>
TlsStream::Need TlsStream::attempt(Call call) {
  ::ERR_clear_error();
  const int error = ::SSL_get_error(state_, call());
  if (error == SSL_ERROR_WANT_READ && std::exchange(reads_early_, false)) {
    ::SSL_set0_rbio(state_, ::BIO_new_socket(socket_, BIO_NOCLOSE));
    return attempt(call);
  }
  if (error == SSL_ERROR_WANT_READ) return Need::input;
  if (error == SSL_ERROR_WANT_WRITE) return Need::room;
  if (error == SSL_ERROR_ZERO_RETURN) return Need::ended;
  if (const long verdict = ::SSL_get_verify_result(state_); error != SSL_ERROR_NONE && verdict != X509_V_OK)
    throw SystemError(EPROTO, ::X509_verify_cert_error_string(verdict));
  require_tls(error == SSL_ERROR_NONE);
  return Need::nothing;
}

TlsStream::Need TlsStream::shake_hands() {
  const Need need = attempt([this] { return ::SSL_do_handshake(state_); });
  require_tls(need != Need::ended);
  return need;
}

TlsStream::Need TlsStream::read(std::string& into) {
  // One turn of the loop, shared and used only between two waits.
  static std::array<char, std::size_t{256} << 10U> chunk;
  std::size_t filled = 0;
  Need need = Need::nothing;
  for (std::size_t size = 0; need == Need::nothing && filled < chunk.size(); filled += std::exchange(size, 0))
    need = attempt([&] { return ::SSL_read_ex(state_, &chunk.at(filled), chunk.size() - filled, &size); });
  into.append(chunk.data(), filled);
  return filled != 0 ? Need::nothing : need;
}

TlsStream::Need TlsStream::write(std::string_view& rest) {
  std::size_t size = 0;
  const Need need = attempt([&] { return ::SSL_write_ex(state_, rest.data(), rest.size(), &size); });
  require_tls(need != Need::ended);
  rest.remove_prefix(size);
  return need;
}

void TlsStream::say_goodbye() { ::SSL_shutdown(state_); }

const std::string& authority_certificate() {
  static const std::string pem = [] {
    const Bio text(::BIO_new(::BIO_s_mem()));
    require_tls(::PEM_write_bio_X509(text.get(), authority().certificate.get()) == 1);
    std::string bytes(::BIO_ctrl_pending(text.get()), '\0');
    ::BIO_read(text.get(), bytes.data(), static_cast<int>(bytes.size()));
    return bytes;
  }();
  return pem;
}

std::string system_trust() { return ::X509_get_default_cert_file(); }

std::vector<std::string> certificates_in(const std::string& pem) {
  const Bio text(::BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::vector<std::string> certificates;
  unsigned char* bytes = nullptr;
  for (long size = 0;
       ::PEM_bytes_read_bio(&bytes, &size, nullptr, PEM_STRING_X509, text.get(), nullptr, nullptr) == 1;) {
    certificates.emplace_back(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size));
    ::CRYPTO_free(bytes, "", 0);
  }
  return certificates;
}

}  // namespace sbx
