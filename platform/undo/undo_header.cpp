#include "platform/undo/undo_header.hpp"

#include "platform/posix/files.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

std::optional<journal::Header> read_undo_header(const std::string& folder) {
  const std::string start = try_read_file(folder + "/journal", 1024).value_or("");
  try {
    const journal::Record first = journal::parse(std::string_view(start).substr(0, start.find('\n')));
    if (const auto* header = std::get_if<journal::Header>(&first)) return *header;
  } catch (const RpcError& error) {
    if (error.fault() == Fault::unsupported_protocol) throw;
  }
  return std::nullopt;
}

}  // namespace sbx
