#include "tests/bench/rpc_child.hpp"

#include <unistd.h>

#include <array>

#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::bench {

RpcChild::RpcChild(const Words& command, const Environment& environment)
    : process_(spawn(command, environment, {input_.read.get(), output_.write.get(), STDERR_FILENO})) {
  // The input's other end stays open here, so that a child that has died is an error and no SIGPIPE.
  output_.write.close();
}

RpcChild::~RpcChild() {
  input_.write.close();
  wait_for(process_);
}

json::object RpcChild::call(std::string_view method, json::object params) {
  write_all(input_.write.get(), request_line(++id_, method, std::move(params)));
  for (;; fill()) {
    while (const auto line = lines_.next()) {
      json::object message = parse_object(*line);
      if (message["id"] == id_) return Fields(message).object("result").raw();
    }
  }
}

void RpcChild::fill() {
  std::array<char, 16384> chunk;
  const ssize_t size = check(::read(output_.read.get(), chunk.data(), chunk.size()), "read");
  if (size == 0) throw std::runtime_error("the server has ended");
  lines_.append({chunk.data(), static_cast<std::size_t>(size)});
}

}  // namespace sbx::bench
