#pragma once

#include <list>

#include "daemon/inside/actions.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/rpc/responder.hpp"
#include "daemon/runs/run.hpp"
#include "policy/commands/declared_call.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

/// Serves one run's connections from inside the sandbox. Whoever is at their other end is hostile, and can do
/// nothing on them but list the session's actions, call one, get a placeholder for git's login, or do what an
/// agent's hooks do.
class InsideServer final : public InsideChannel {
 public:
  InsideServer(EventLoop& loop, Actions& actions, Run& caller)
      : loop_(loop), actions_(actions), caller_(caller) {}

  void accept(Fd socket) override;
  void close() override;
  [[nodiscard]] bool waits_for_a_person() const override;

 private:
  struct Request;

  void serve(const std::shared_ptr<Request>& request, const Message& message, const Responder& responder);
  void call(const std::shared_ptr<Request>& request, const DeclaredCall& call);
  void record_refusal(const std::string& action, const std::string& why);

  EventLoop& loop_;
  Actions& actions_;
  Run& caller_;
  std::list<std::shared_ptr<Request>> requests_;
  int refusals_ = 0;
};

}  // namespace sbx
