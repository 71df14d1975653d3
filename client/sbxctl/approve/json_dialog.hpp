#pragma once

#include "client/sbxctl/approve/dialog.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx::ctl {

/// Questions on standard output and answers on standard input, one JSON object a line.
class JsonDialog final : public Dialog {
 public:
  void show(const json::object& event) override;
  [[nodiscard]] int fd() const override;
  std::optional<std::vector<json::object>> read() override;

 private:
  static constexpr std::size_t longest_line = 65536;
  LineBuffer lines_{longest_line};
  bool skipping_ = false;  ///< The rest of a line that was too long.
  bool at_end_ = false;
};

}  // namespace sbx::ctl
