#include "tests/bench/trapping_threads.hpp"

#include <fcntl.h>

#include <future>
#include <latch>

#include "platform/posix/files.hpp"

namespace sbx::bench {

int trapping_threads(const Words& words) {
  constexpr int opens = 16'000;
  const int count = std::stoi(words.at(0));
  std::latch all_there(count);
  std::vector<std::future<void>> threads(static_cast<std::size_t>(count));
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      all_there.arrive_and_wait();
      for (int turn = 0; turn < opens / count; ++turn) open_file("/etc/passwd", O_RDONLY).close();
    });
  }
  for (auto& thread : threads) thread.get();
  return 0;
}

}  // namespace sbx::bench
