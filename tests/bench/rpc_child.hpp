#pragma once

#include "platform/posix/files.hpp"
#include "protocol/rpc/line_buffer.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/bench/stage.hpp"

namespace sbx::bench {

/// A process that answers JSON-RPC on its standard streams, and ends with its input.
class RpcChild {
 public:
  RpcChild(const Words& command, const Environment& environment);
  RpcChild(const RpcChild&) = delete;
  RpcChild& operator=(const RpcChild&) = delete;
  ~RpcChild();

  json::object call(std::string_view method, json::object params);

 private:
  void fill();

  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  pid_t process_;
  LineBuffer lines_{max_reply_bytes};
  std::int64_t id_ = 0;
};

}  // namespace sbx::bench
