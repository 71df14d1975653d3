#include "client/sbxctl/approve/json_dialog.hpp"

#include <array>

#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::ctl {

void JsonDialog::show(const json::object& event) {
  if (event.at("event") != "queue") print_json(event);
}

int JsonDialog::fd() const { return STDIN_FILENO; }

std::optional<std::vector<json::object>> JsonDialog::read() {
  if (at_end_) return std::nullopt;
  std::array<char, 4096> chunk;
  const ssize_t size = uninterrupted([&] { return ::read(fd(), chunk.data(), chunk.size()); });
  at_end_ = size == 0 || (size < 0 && errno != EAGAIN);
  std::string_view bytes =
      at_end_ ? "\n" : std::string_view(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (skipping_) {
    bytes.remove_prefix(std::min(bytes.find('\n'), bytes.size()));
    skipping_ = bytes.empty();
  }
  lines_.append(bytes);
  std::vector<json::object> answers;
  for (bool more = true; more;) {
    try {
      const auto line = lines_.next();
      more = line.has_value();
      if (line) answers.push_back(parse_object(line->substr(line->starts_with("\xef\xbb\xbf") ? 3 : 0)));
    } catch (const RpcError& error) {
      show({{"event", "error"},
            {"id", nullptr},
            {"error", name_of(error.fault())},
            {"message", error.what()}});
      if (error.fault() != Fault::limit_exceeded) continue;
      lines_ = LineBuffer(longest_line);
      const std::size_t end = bytes.find('\n');
      skipping_ = end == std::string_view::npos;
      if (!skipping_) lines_.append(bytes.substr(end));
    }
  }
  return answers;
}

}  // namespace sbx::ctl
