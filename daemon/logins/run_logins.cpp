#include "daemon/logins/run_logins.hpp"

#include "daemon/staging/object_server.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

void RunLogins::permit(Request request, const Permitted& then) {
  const std::string& repository = session_.loaded().project.git.common_directory;
  const auto moves = [](const RefUpdate& ref) { return !ref.before.empty() && !ref.after.empty(); };
  if (repository.empty() || std::ranges::none_of(request.use.refs, moves)) return decide(request, then);
  // A push does not say whether it is forced. It is not if the new commit descends from the old.
  const auto server = std::make_shared<ObjectServer>(loop_, children_, session_.sandbox(), session_.policy(),
                                                     session_.outside_environment(), repository);
  const auto refs = std::make_shared<std::vector<RefUpdate>>(request.use.refs);
  loop_.offload(
      [refs, moves, reader = server->reader()] {
        UserHistory history({}, reader);
        for (RefUpdate& ref : *refs)
          ref.keeps_history = moves(ref) && history.descends(ref.after, ref.before);
      },
      [weak = weak_from_this(), server, refs, request = std::move(request),
       then](const std::exception_ptr&) mutable {
        request.use.refs = *refs;
        if (const auto self = weak.lock()) self->decide(request, then);
      });
}

void RunLogins::decide(const Request& request, const Permitted& then) {
  const std::vector<Grant> once = approvals_.once_grants();
  const NetworkDecision decision =
      request.use.decide(once.empty() ? session_.policy().credentials
                                      : with_grants(session_.policy(), once, host_disk()).credentials);
  Violation violation = request.use.violation(decision);
  violation.program = request.program;
  violation.evidence = Evidence::proxy;
  if (decision.grantable) violation.rule += ", from " + request.source;
  const auto ruled = [=, this](const Ruling& ruling) {
    if (ruling.approval == Approval::stale && request.is_wanted()) return decide(request, then);
    if (ruling.approval != Approval::granted) return then(record_.refused(violation, ruling.approval));
    // A lasting grant may be for one that was denied meanwhile.
    if (const NetworkDecision now = request.use.decide(session_.policy().credentials);
        !now.allowed && !now.grantable)
      return then(record_.refused(request.use.violation(now), Approval::never));
    if (request.is_wanted()) record(request);
    then(std::nullopt);
  };
  if (decision.allowed) return ruled({Approval::granted});
  if (!request.is_wanted()) return ruled({Approval::withdrawn});
  approvals_.ask(violation, Moment::in_place, false, ruled);
}

void RunLogins::record(const Request& request) {
  if (!contains(used_, request.source)) used_.push_back(request.source);
  if (request.use.only_reads()) return static_cast<void>(++reads_[{request.use.target(), request.source}]);
  record_.publish(Event::login_used, {{"operation", "write"},
                                      {"target", encode_bytes(request.use.target())},
                                      {"source", encode_bytes(request.source)},
                                      {"count", 1}});
}

void RunLogins::record_reads() {
  for (const auto& [key, count] : std::exchange(reads_, {}))
    record_.publish(Event::login_used, {{"operation", "read"},
                                        {"target", key.first},
                                        {"source", encode_bytes(key.second)},
                                        {"count", count}});
}

}  // namespace sbx
