#include "daemon/inside/actions.hpp"

#include "policy/text.hpp"

namespace sbx {

void Actions::count_call(const Session& session, const RunSpec::Called& called) {
  constexpr std::ptrdiff_t max_at_once = 4;
  // What an action has left running, such as a shared SSH connection, does not keep its place.
  const auto is_action = [](const auto& run) { return run->spec().called && !run->has_returned(); };
  if (std::ranges::count_if(runs_.of(session), is_action) >= max_at_once)
    throw RpcError(Fault::limit_exceeded, "4 actions of this session are under way; wait for one to end");
  std::deque<Clock::time_point>& calls = calls_[session.lineage().back()][called.name];
  while (!calls.empty() && Clock::now() - calls.front() >= std::chrono::minutes(1)) calls.pop_front();
  if (std::ssize(calls) >= called.action.per_minute) {
    throw RpcError(Fault::limit_exceeded, "the action " + called.name + " takes " +
                                              counted(calls.size(), "call") + " a minute; try again later");
  }
  calls.push_back(Clock::now());
}

std::shared_ptr<Run> Actions::start(const DeclaredCall& call, const Run& caller) {
  RunSpec spec(call, caller.id(), *caller.session());
  count_call(*caller.session(), spec.called.value());
  const std::string directory = spec.request.session.directory = make_action_directory(paths_);
  try {
    auto run = runs_.start(caller.session(), std::move(spec), nullptr);
    run->when_gone([this, directory] {
      loop_.offload([directory] { remove_tree(directory); }, [](const std::exception_ptr&) {});
    });
    return run;
  } catch (...) {
    remove_tree(directory);
    throw;
  }
}

}  // namespace sbx
