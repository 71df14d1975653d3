#pragma once

#include <boost/json.hpp>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "policy/files/file_rules.hpp"
#include "policy/network/host.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

// Any plain struct as a JSON list of its members. It has no names and no defaults, so both ends must be of
// one build, as the daemon and its supervisors are.

namespace sbx::positional {

template <typename Type>
concept Optional = requires(Type value) { value.has_value(); };
template <typename Type>
concept Variant = requires(Type value) { value.valueless_by_exception(); };
template <typename Type>
concept Map = requires { typename Type::mapped_type; };
template <typename Type>
concept Growing = requires(Type list) { list.emplace_back(); };

template <typename Type>
json::value encode(const Type& value) {
  if constexpr (std::is_same_v<Type, std::string>) {
    return encode_bytes(value);
  } else if constexpr (std::is_same_v<Type, FileRules>) {
    return encode(value.list());
  } else if constexpr (std::is_same_v<Type, HostPattern> || std::is_same_v<Type, IpAddress>) {
    return encode(value.text());
  } else if constexpr (std::is_enum_v<Type> || std::is_integral_v<Type>) {
    return static_cast<std::int64_t>(value);
  } else {
    json::array list;
    const auto add = [&](const auto& member) { list.push_back(encode(member)); };
    if constexpr (Optional<Type>) {
      if (value) add(*value);
    } else if constexpr (Variant<Type>) {
      add(value.index());
      std::visit(add, value);
    } else if constexpr (Map<Type>) {
      for (const auto& [key, item] : value) add(key), add(item);
    } else if constexpr (Growing<Type>) {
      for (const auto& item : value) add(item);
    } else {
      boost::pfr::for_each_field(value, add);
    }
    return list;
  }
}

template <typename Enum>
constexpr std::size_t count_of() {
  if constexpr (requires { Enum::count; }) {
    return static_cast<std::size_t>(Enum::count);
  } else {
    return Names<Enum>::list.size();
  }
}

template <typename Type>
void decode(const json::value& from, Type& value);

template <typename Type>
void decode_list(const json::array& list, Type& value) {
  std::size_t next = 0;
  const auto take = [&](auto& member) { decode(list.at(next++), member); };
  if constexpr (Optional<Type>) {
    if (!list.empty()) take(value.emplace());
  } else if constexpr (Variant<Type>) {
    std::size_t index = 0;
    take(index);
    if (index >= std::variant_size_v<Type>) throw std::out_of_range("no such message");
    boost::mp11::mp_with_index<std::variant_size_v<Type>>(
        index, [&](auto at) { take(value.template emplace<at>()); });
  } else if constexpr (Map<Type>) {
    for (std::string key; next < list.size(); take(value[key])) take(key);
  } else if constexpr (Growing<Type>) {
    value.reserve(list.size());
    while (next < list.size()) take(value.emplace_back());
  } else {
    boost::pfr::for_each_field(value, take);
  }
  if (next != list.size()) throw std::out_of_range("too many members");
}

template <typename Type>
void decode(const json::value& from, Type& value) {
  if constexpr (std::is_same_v<Type, std::string>) {
    value = decode_bytes(from).value();
  } else if constexpr (std::is_same_v<Type, FileRules>) {
    std::vector<FileRule> rules;
    decode(from, rules);
    value = FileRules(std::move(rules));
  } else if constexpr (std::is_same_v<Type, HostPattern>) {
    value = HostPattern::parse(decode_bytes(from).value(), true);
  } else if constexpr (std::is_same_v<Type, IpAddress>) {
    value = IpAddress::parse(decode_bytes(from).value()).value();
  } else if constexpr (std::is_enum_v<Type>) {
    if (static_cast<std::size_t>(from.as_int64()) >= count_of<Type>())
      throw std::out_of_range("no such value");
    value = static_cast<Type>(from.as_int64());
  } else if constexpr (std::is_integral_v<Type>) {
    value = static_cast<Type>(from.as_int64());
  } else {
    decode_list(from.as_array(), value);
  }
}

template <typename Type>
std::string line_of(const Type& value) {
  return json_line(encode(value));
}

/// Throws `parse-error`.
template <typename Type>
Type parse(std::string_view line) {
  try {
    Type value{};
    decode(json::parse(line), value);
    return value;
  } catch (const std::exception&) {
    throw RpcError(Fault::parse_error,
                   "sbxd and its supervisor are of different releases; install sbx again");
  }
}

}  // namespace sbx::positional
