#include "daemon/secrets/digest.hpp"

#include <openssl/evp.h>

#include <openssl/hmac.h>
#include <array>
#include <stdexcept>

#include "policy/git/git_refs.hpp"

namespace sbx {

std::string digest_of(Digest kind, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  unsigned size = 0;
  if (::EVP_Digest(bytes.data(), bytes.size(), sum.data(), &size,
                   kind == Digest::sha1 ? ::EVP_sha1() : ::EVP_sha256(), nullptr) != 1)
    throw std::runtime_error("OpenSSL cannot make a digest");
  return hexadecimal_of({reinterpret_cast<const char*>(sum.data()), size});
}

std::string git_object_id(Digest kind, std::string_view type, std::string_view bytes) {
  return digest_of(
      kind, std::string(type).append(" ").append(std::to_string(bytes.size())).append(1, '\0').append(bytes));
}

std::string keyed_digest_of(Digest kind, std::string_view key, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  unsigned size = 0;
  if (::HMAC(kind == Digest::sha1 ? ::EVP_sha1() : ::EVP_sha256(), key.data(), static_cast<int>(key.size()),
             reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), sum.data(),
             &size) == nullptr)
    throw std::runtime_error("OpenSSL cannot make a digest");
  return {reinterpret_cast<const char*>(sum.data()), size};
}

}  // namespace sbx
