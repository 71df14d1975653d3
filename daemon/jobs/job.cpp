#include "daemon/jobs/job.hpp"

#include <algorithm>
#include <utility>
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

void Job::add_output(Stream stream, std::string_view bytes) {
  if (tap_) return tap_(stream, bytes);
  log_.add(bytes);
  if (facts.terminal) modes_.add(bytes);
  changed();
}

void Job::glimpse(std::string_view bytes) {
  constexpr std::size_t kept = 4096;
  latest_ += bytes.substr(bytes.size() - std::min(bytes.size(), kept));
  latest_.erase(0, latest_.size() - std::min(latest_.size(), kept));
  changed();
}

void Job::set_result(RunResult result) {
  result_ = std::move(result);
  changed();
}

void Job::set_gone() {
  gone_ = true;
  tap_ = {};
  changed();
}

void Job::changed() {
  ++version_;
  std::list<Watching> watching = std::exchange(watching_, {});
  watching.remove_if([this](const Watching& one) { return one.watcher(*this); });
  watching_.splice(watching_.begin(), watching);
}

void Job::watch(const std::weak_ptr<void>& owner, Watcher watcher) {
  constexpr std::size_t most = 1024;
  if (watcher(*this)) return;
  watching_.remove_if([](const Watching& one) { return one.owner.expired(); });
  if (watching_.size() >= most)
    throw RpcError(Fault::limit_exceeded, "1,024 calls wait for " + facts.run + "; end some");
  watching_.push_back({std::move(watcher), owner});
}

}  // namespace sbx
