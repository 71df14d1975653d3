#include "daemon/network/ssh_messages.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include <algorithm>
#include <memory>

#include "daemon/network/byte_reader.hpp"
#include "daemon/secrets/digest.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

template <typename Type>
using Owned = std::unique_ptr<Type, void (*)(Type*)>;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

BIGNUM* take_number(ByteReader& reader) {
  const std::string_view digits = reader.counted(4);
  return ::BN_bin2bn(bytes_of(digits), static_cast<int>(digits.size()), nullptr);
}

/// RFC 4253, 5656 and 8709. Null for another kind.
Owned<EVP_PKEY> read_public_key(std::string_view blob) {
  ByteReader reader(blob);
  const std::string_view type = reader.counted(4);
  const Owned<OSSL_PARAM_BLD> builder(::OSSL_PARAM_BLD_new(), ::OSSL_PARAM_BLD_free);
  const bool is_rsa = type == "ssh-rsa";
  const Owned<BIGNUM> exponent(is_rsa ? take_number(reader) : nullptr, ::BN_free);
  const Owned<BIGNUM> modulus(is_rsa ? take_number(reader) : nullptr, ::BN_free);
  const bool is_curve = type.starts_with("ecdsa-sha2-nistp");
  const std::string curve = is_curve ? "P-" + std::string(type.substr(16)) : "";
  if (is_curve) reader.counted(4);
  const std::string_view point = is_rsa ? "" : reader.counted(4);
  if (is_curve)
    ::OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
  if (is_rsa) {
    ::OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    ::OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
  } else {
    ::OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  }
  const Owned<OSSL_PARAM> parts(::OSSL_PARAM_BLD_to_param(builder.get()), ::OSSL_PARAM_free);
  const Owned<EVP_PKEY_CTX> maker(::EVP_PKEY_CTX_new_from_name(nullptr,
                                                               is_rsa     ? "RSA"
                                                               : is_curve ? "EC"
                                                                          : "ED25519",
                                                               nullptr),
                                  ::EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if ((is_rsa || is_curve || type == "ssh-ed25519") && !reader.failed() &&
      ::EVP_PKEY_fromdata_init(maker.get()) == 1)
    ::EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_PUBLIC_KEY, parts.get());
  return {key, ::EVP_PKEY_free};
}

std::string as_der(std::string_view pair) {
  ByteReader reader(pair);
  const Owned<ECDSA_SIG> signature(::ECDSA_SIG_new(), ::ECDSA_SIG_free);
  BIGNUM* const first = take_number(reader);
  ::ECDSA_SIG_set0(signature.get(), first, take_number(reader));
  std::string der(static_cast<std::size_t>(std::max(::i2d_ECDSA_SIG(signature.get(), nullptr), 0)), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) ::i2d_ECDSA_SIG(signature.get(), &end);
  return der;
}

bool has_signed(std::string_view host_key, std::string_view data, std::string_view signature) {
  ByteReader reader(signature);
  const std::string_view type = reader.counted(4);
  const std::string value =
      type.starts_with("ecdsa") ? as_der(reader.counted(4)) : std::string(reader.counted(4));
  const char* digest = type.ends_with("256") ? "SHA256" : type.ends_with("384") ? "SHA384" : "SHA512";
  const auto key = read_public_key(host_key);
  const Owned<EVP_MD_CTX> checker(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free);
  return key &&
         ::EVP_DigestVerifyInit_ex(checker.get(), nullptr, type == "ssh-ed25519" ? nullptr : digest, nullptr,
                                   nullptr, key.get(), nullptr) == 1 &&
         ::EVP_DigestVerify(checker.get(), bytes_of(value), value.size(), bytes_of(data), data.size()) == 1;
}

AgentRequest read_signing(std::string_view data) {
  constexpr std::size_t user_authentication = 50;
  ByteReader reader(data);
  if (data.starts_with("SSHSIG")) {
    reader.take(6);
    return {reader.counted(4) == "git" ? AgentRequest::Type::sign_for_git : AgentRequest::Type::other};
  }
  const std::string_view session = reader.counted(4);
  const bool is_login = reader.number(1) == user_authentication;
  reader.counted(4);
  if (!is_login || reader.counted(4) != "ssh-connection" || !reader.counted(4).starts_with("publickey"))
    return {};
  return {AgentRequest::Type::log_in, std::string(session)};
}

/// The first field of each line that has the key.
std::vector<std::string> names_with_key(std::string_view known_hosts, const std::string& host_key) {
  const std::string encoded = to_base64(host_key);
  std::vector<std::string> names;
  for (std::string& line : split(known_hosts, '\n')) {
    std::ranges::replace(line, '\t', ' ');
    std::vector<std::string> fields = split(trim(line), ' ');
    std::erase(fields, "");
    if (fields.size() > 3 && fields[0] == "@revoked" && fields[3] == encoded) return {};
    if (fields.size() > 2 && fields[2] == encoded) append(names, split(fields[0], ','));
  }
  return names;
}

}  // namespace

AgentRequest read_agent_request(std::string_view message) {
  constexpr std::size_t list_keys = 11;
  constexpr std::size_t sign = 13;
  constexpr std::size_t extension = 27;
  ByteReader reader(message);
  const std::size_t type = reader.number(1);
  if (type == list_keys) return {AgentRequest::Type::list_keys};
  const std::string_view first = reader.counted(4);
  const std::string_view second = reader.counted(4);
  if (type == sign) return read_signing(second);
  const std::string_view session = reader.counted(4);
  if (type != extension || first != "session-bind@openssh.com" ||
      !has_signed(second, session, reader.counted(4)))
    return {};
  return {AgentRequest::Type::bind, std::string(session), std::string(second)};
}

bool is_known_host(std::string_view known_hosts, const Destination& destination,
                   const std::string& host_key) {
  const std::string host =
      destination.host.address ? destination.host.address->text() : destination.host.name;
  const std::string wanted =
      destination.port == 22 ? host : "[" + host + "]:" + std::to_string(destination.port);
  return std::ranges::any_of(names_with_key(known_hosts, host_key), [&](const std::string& name) {
    const std::vector<std::string> hashed = split(name, '|');
    return hashed.size() == 4 ? from_base64(hashed[3]) ==
                                    keyed_digest_of(Digest::sha1, from_base64(hashed[2]).value_or(""), wanted)
                              : lower_case(name) == wanted;
  });
}

std::vector<Destination> hosts_with_key(std::string_view known_hosts, const std::string& host_key) {
  std::vector<Destination> hosts;
  for (std::string& name : names_with_key(known_hosts, host_key)) {
    if (std::ranges::count(name, ':') == 1)
      std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
    if (const auto destination = Destination::parse(name, 22)) hosts.push_back(*destination);
  }
  return hosts;
}

}  // namespace sbx
