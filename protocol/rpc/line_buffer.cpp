#include "protocol/rpc/line_buffer.hpp"

#include <algorithm>

#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

void LineBuffer::append(std::string_view bytes) { bytes_.append(bytes); }

std::optional<std::string_view> LineBuffer::next() {
  for (;;) {
    const std::size_t end = bytes_.find('\n', searched_);
    if (std::min(end, bytes_.size()) - start_ > limit_) {
      throw RpcError(Fault::limit_exceeded, "a line is longer than " + counted(limit_, "byte"));
    }
    if (end == std::string::npos) break;
    const std::string_view line = trim(std::string_view(bytes_).substr(start_, end - start_));
    start_ = searched_ = end + 1;
    if (!line.empty()) return line;
  }
  constexpr std::size_t worth_keeping = std::size_t{1} << 20U;
  bytes_.erase(0, start_);
  if (bytes_.empty() && bytes_.capacity() > worth_keeping) bytes_.shrink_to_fit();
  start_ = 0;
  searched_ = bytes_.size();
  return std::nullopt;
}

}  // namespace sbx
