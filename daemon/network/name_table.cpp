#include "daemon/network/name_table.hpp"

#include "daemon/network/byte_reader.hpp"

namespace sbx {
namespace {

// RFC 1035, 4.1
constexpr std::size_t header_size = 12;
constexpr unsigned type_a = 1;
constexpr unsigned class_internet = 1;
enum class Status : std::uint8_t { fine, malformed, failure, no_such_name };

std::string two_bytes(std::size_t value) {
  return {static_cast<char>(value >> 8U), static_cast<char>(value)};
}

/// Empty if a label holds a dot, which would make it another name.
std::string take_name(ByteReader& reader) {
  std::string name;
  bool plain = true;
  for (std::string_view label = reader.counted(1); !label.empty(); label = reader.counted(1)) {
    plain = plain && label.find('.') == std::string_view::npos;
    name.append(label).append(".");
  }
  return plain ? name : "";
}

/// Not all of `.arpa`, since `home.arpa` holds ordinary names.
bool is_reverse(const std::string& name) {
  return name.ends_with(".in-addr.arpa") || name.ends_with(".ip6.arpa");
}

}  // namespace

std::optional<IpAddress> NameTable::address_for(const std::string& name) {
  if (const auto known = addresses_.find(name); known != addresses_.end()) return known->second;
  if (addresses_.size() >= max_names) return std::nullopt;
  const std::string bytes = "\xc6\x12" + two_bytes(addresses_.size() + 1);
  const auto added = addresses_.emplace(name, IpAddress::from_bytes(bytes.data(), 4)).first;
  names_[added->second] = &added->first;
  return added->second;
}

Host NameTable::meaning_of(const Host& host) const {
  const auto name = host.address ? names_.find(*host.address) : names_.end();
  return name == names_.end() ? host : Host{*name->second, std::nullopt};
}

std::optional<std::string> answer_query(std::string_view query, NameTable& names) {
  if (query.size() < header_size) return std::nullopt;
  ByteReader reader(query);
  const std::string id(reader.take(2));
  const std::size_t flags = reader.number(2);
  const bool one_question = reader.number(2) == 1 && (flags & 0xf800U) == 0;
  reader.take(6);
  const auto host = Host::parse(take_name(reader));
  const bool wants_address = reader.number(2) == type_a;
  const bool internet = reader.number(2) == class_internet;
  const auto reply = [&](Status status, const std::string& answer) {
    const std::string_view question =
        status == Status::malformed ? ""
                                    : query.substr(header_size, query.size() - header_size - reader.left());
    return id + two_bytes(0x8480U | (flags & 0x100U) | static_cast<unsigned>(status)) +
           two_bytes(question.empty() ? 0 : 1) + two_bytes(answer.empty() ? 0 : 1) + two_bytes(0) +
           two_bytes(0) + std::string(question) + answer;
  };
  if (!one_question || reader.failed()) return reply(Status::malformed, "");
  if (!host || host->address || is_reverse(host->name)) return reply(Status::no_such_name, "");
  if (!wants_address || !internet) return reply(Status::fine, "");
  const auto address = host->is_local() ? IpAddress::parse("127.0.0.1") : names.address_for(host->name);
  if (!address) return reply(Status::failure, "");
  // A pointer to the question's name, the type and class, a minute to live, and four bytes.
  return reply(Status::fine, two_bytes(0xc000U | header_size) + two_bytes(type_a) +
                                 two_bytes(class_internet) + two_bytes(0) + two_bytes(60) + two_bytes(4) +
                                 std::string(address->bytes.begin() + 12, address->bytes.end()));
}

}  // namespace sbx
