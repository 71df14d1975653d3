#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/network/host.hpp"

namespace sbx {

/// A session's stand-in addresses for the names that its commands look up, from 198.18.0.0/15, which is
/// set aside for tests and routed nowhere. No real look-up happens before a connection is allowed.
class NameTable {
 public:
  static constexpr std::size_t max_names = 32768;

  /// Nothing once the table is full.
  std::optional<IpAddress> address_for(const std::string& name);
  /// The name that an address stands for; any other host as it is.
  [[nodiscard]] Host meaning_of(const Host& host) const;

 private:
  std::map<std::string, IpAddress> addresses_;
  std::map<IpAddress, const std::string*> names_;
};

/// The reply to one DNS query, without TCP's length. Nothing if it is too broken to be answered.
std::optional<std::string> answer_query(std::string_view query, NameTable& names);

}  // namespace sbx
