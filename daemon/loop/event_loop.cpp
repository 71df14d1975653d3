#include "daemon/loop/event_loop.hpp"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <list>

#include "daemon/loop/log.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

namespace asio = boost::asio;
using Failure = boost::system::error_code;

namespace {

constexpr std::array<std::size_t, 2> pool_threads{4, 16};

void await_signal(asio::signal_set& signals, Callback action) {
  signals.async_wait([&signals, action = std::move(action)](const Failure& failure, int) {
    if (failure) return;
    await_signal(signals, action);
    action();
  });
}

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::list<asio::signal_set> signals;
  std::array<std::optional<asio::thread_pool>, 2> pools;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

asio::io_context& EventLoop::context() { return state_->context; }
void EventLoop::stop() { state_->context.stop(); }
void EventLoop::post(Callback action) { asio::post(state_->context, std::move(action)); }

void EventLoop::run() {
  while (!state_->context.stopped()) {
    try {
      state_->context.run();
    } catch (const std::exception& error) {
      log_error(std::string("unexpected: ") + error.what());
    }
  }
}

void EventLoop::on_signal(int signal, Callback action) {
  await_signal(state_->signals.emplace_back(state_->context, signal), std::move(action));
}

void EventLoop::offload(Callback work, Done then, Pool pool) {
  auto& workers = state_->pools.at(static_cast<std::size_t>(pool));
  if (!workers) workers.emplace(pool_threads.at(static_cast<std::size_t>(pool)));
  asio::post(*workers, [this, work = std::move(work), then = std::move(then)]() mutable {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    // What the two functions hold belongs to the loop, so both end their lives there. So does the
    // exception, whose count of owners TSan cannot see.
    post([work = std::move(work), then = std::move(then), failure = std::move(failure)] { then(failure); });
  });
}

struct Timer::State {
  asio::steady_timer timer;
  Callback action;
  /// A wait that has already expired cannot be cancelled, so each knows whether it is still wanted.
  std::uint64_t turn = 0;
};

Timer::Timer(EventLoop& loop)
    : state_(std::make_shared<State>(State{asio::steady_timer(loop.context()), {}})) {}
Timer::~Timer() = default;

void Timer::start(Clock::duration delay, Callback action) {
  state_->action = std::move(action);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_), turn = ++state_->turn](const Failure&) {
    if (const auto state = weak.lock(); state && state->turn == turn) std::exchange(state->action, {})();
  });
}

void Timer::stop() {
  ++state_->turn;
  state_->action = {};
  state_->timer.cancel();
}

struct Watch::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, int fd) : descriptor(context, fd) {}

  void wait(asio::posix::descriptor_base::wait_type type, Callback action) {
    descriptor.async_wait(type, [weak = weak_from_this(), action = std::move(action)](const Failure&) {
      if (!weak.expired()) action();
    });
  }

  asio::posix::stream_descriptor descriptor;
};

Watch::Watch(EventLoop& loop, Fd fd) {
  set_nonblocking(fd.get());
  state_ = std::make_shared<State>(loop.context(), fd.get());
  fd.release();
}

Watch::~Watch() = default;

int Watch::fd() const { return state_->descriptor.native_handle(); }
void Watch::when_readable(Callback action) {
  state_->wait(asio::posix::descriptor_base::wait_read, std::move(action));
}
void Watch::when_writable(Callback action) {
  state_->wait(asio::posix::descriptor_base::wait_write, std::move(action));
}

}  // namespace sbx
