#include "policy/git/git_refs.hpp"

#include <algorithm>
#include <cstdint>

#include "policy/text.hpp"

namespace sbx {
namespace {

/// Takes fields off the front of a reftable (gitformat-reftable). Past the end, all read as empty.
struct TableReader {
  std::string_view rest;

  std::string_view bytes(std::uint64_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    for (const char byte : bytes(size)) value = (value << 8U) | static_cast<unsigned char>(byte);
    return value;
  }

  std::uint64_t varint() {
    std::uint64_t byte = number(1);
    std::uint64_t value = byte & 0x7fU;
    while ((byte & 0x80U) != 0) {
      byte = number(1);
      value = ((value + 1) << 7U) | (byte & 0x7fU);
    }
    return value;
  }
};

void read_ref_records(TableReader records, std::size_t id_size, std::vector<std::string>& ids) {
  enum : std::uint8_t { deletion, direct, peeled, symbolic };
  while (!records.rest.empty()) {
    records.varint();  // How much of the name is that of the record before.
    const std::uint64_t size_and_type = records.varint();
    records.bytes(size_and_type >> 3U);
    records.varint();  // The update's index.
    const std::uint64_t type = size_and_type & 7U;
    if (type == direct || type == peeled) ids.push_back(hexadecimal_of(records.bytes(id_size)));
    if (type == peeled) records.bytes(id_size);
    if (type == symbolic) records.bytes(records.varint());
  }
}

void read_reftable(std::string_view table, std::vector<std::string>& ids) {
  constexpr std::size_t block_header = 4;
  TableReader reader{table.substr(4)};
  const bool names_hash = reader.number(1) == 2;
  reader.bytes(3 + 8 + 8);
  const std::size_t id_size = names_hash && reader.bytes(4) == "s256" ? 32 : 20;
  // The first block's length counts the file's header too.
  for (std::size_t counted = table.size() - reader.rest.size(); reader.bytes(1) == "r"; counted = 0) {
    const std::uint64_t length = reader.number(3);
    if (length < counted + block_header + 2) return;
    const std::string_view block = reader.bytes(length - counted - block_header);
    if (block.size() < 2) return;
    const std::uint64_t restarts = 2 + (3 * TableReader{block.substr(block.size() - 2)}.number(2));
    read_ref_records({block.substr(0, block.size() - std::min<std::uint64_t>(restarts, block.size()))},
                     id_size, ids);
    reader.bytes(reader.rest.find_first_not_of('\0'));
  }
}

}  // namespace

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string hexadecimal_of(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += hexadecimal(static_cast<unsigned char>(byte), 2);
  return text;
}

std::vector<std::string> ids_in_ref_file(std::string_view bytes) {
  std::vector<std::string> ids;
  if (bytes.starts_with("REFT")) {
    read_reftable(bytes, ids);
  } else {
    for (const std::string& line : split(bytes, '\n'))
      ids.push_back(lower_case(line.substr(0, line.find_first_of(" \t\r"))));
  }
  std::erase_if(ids, [](const std::string& id) { return !is_object_id(id); });
  return ids;
}

}  // namespace sbx
