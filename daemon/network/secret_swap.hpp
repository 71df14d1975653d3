#pragma once

#include <utility>
#include "daemon/network/http_parser.hpp"
#include "daemon/secrets/vault.hpp"

namespace sbx {

// Real values go into a request's header, and come out of the reply. No I/O.

/// Turns real values back into placeholders in a stream, however it is cut. The length stays.
class ReplyMask {
 public:
  void add(const std::string& real, std::string placeholder);
  /// Holds back an ending of at least `least_held` bytes with which a value begins.
  std::string pass(std::string bytes, std::size_t least_held = 1);
  std::string finish() { return std::exchange(ending_, {}).substr(std::exchange(sent_, 0)); }
  /// A short value could stand in an archive by chance.
  void keep_to_long_values();

 private:
  std::vector<std::pair<std::string, std::string>> pairs_;
  std::string ending_;
  std::size_t sent_ = 0;  ///< How much of it was not held back.
};

struct Swap {
  ReplyMask mask;
  std::string source;  ///< That of the first secret that went in; empty if none did.
};

Swap swap_in(http::fields& header, const std::vector<HeldSecret>& secrets);

}  // namespace sbx
