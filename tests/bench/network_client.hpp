#pragma once

#include <cstddef>

#include "tests/bench/stage.hpp"

// The client of the network benchmarks. It is this program again, so that it can run confined.
namespace sbx::bench {

constexpr const char* client_option = "--network-client";
/// The policy pins it to loopback.
constexpr const char* server_name = "bench.test";
constexpr std::size_t download_bytes = std::size_t{1} << 30U;
constexpr std::size_t chunk_bytes = std::size_t{1} << 20U;
constexpr int held_connections = 1000;

/// A connection's first byte. The server answers with the download, or with one byte.
enum class Request : char { download = 'd', echo = 'e', hold = 'h' };

/// Takes a route (`direct`, `proxy` or `plain`), a task and the server's port, and prints one line.
/// For `download` that is MiB/s, and for `connect` the median in milliseconds. For `hold` it is the parent's
/// process id, and the connections stay open until the input ends.
int network_client(const Words& words);

/// The usual soft limit leaves no room beside the held connections.
void raise_descriptor_limit();

}  // namespace sbx::bench
