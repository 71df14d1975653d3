#include "daemon/sessions.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/broker.hpp"
#include "daemon/log.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/bytes.hpp"
#include "protocol/rpc_error.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_sessions = 1024;

void require_same_options(const Session& session, const SessionOptions& given) {
  using Option = std::optional<std::string>;
  const SessionOptions& opened = session.source().options();
  const auto compare = [&](const std::string& what, const Option& wanted, const Option& present) {
    if (!wanted || wanted == present) return;
    throw RpcError(Fault::session_conflict,
                   "the session " + session.name() + " is open with another " + what +
                       "; leave that option out, pick another name, or run: sbxctl session close " +
                       session.name());
  };
  const auto real = [](const Option& path) { return path ? Option(real_path(*path)) : path; };
  compare("workspace (" + session.source().workspace() + ")", real(given.workspace), opened.workspace);
  compare("profile (" + session.policy().profile + ")", given.profile, session.policy().profile);
  compare("policy", real(given.policy_file), real(opened.policy_file));
  compare("policy", given.policy_text, opened.policy_text);
  compare("back end (" + session.backend().name() + ")", given.backend, session.backend().name());
}

}  // namespace

Sessions::Sessions(Broker& broker, Clock::duration idle_limit)
    : broker_(broker), idle_limit_(idle_limit), collector_(broker.loop) {
  collect_idle();
}

std::vector<std::shared_ptr<Session>> Sessions::list() const {
  std::vector<std::shared_ptr<Session>> sessions;
  sessions.reserve(open_.size());
  for (const auto& [name, session] : open_) sessions.push_back(session);
  return sessions;
}

bool Sessions::is_open(const std::shared_ptr<Session>& session) const {
  const auto found = open_.find(session->name());
  return found != open_.end() && found->second == session;
}

std::shared_ptr<Session> Sessions::find(const SessionRequest& request) const {
  if (request.name) {
    const auto found = open_.find(*request.name);
    if (found == open_.end()) return nullptr;
    require_same_options(*found->second, request.options);
    return found->second;
  }
  const PolicySource wanted(broker_.site, request);
  for (const auto& [name, session] : open_) {
    if (session->is_implicit() && session->source().agrees_with(wanted, session->policy())) return session;
  }
  return nullptr;
}

std::shared_ptr<Session> Sessions::require(const SessionRequest& request) const {
  if (auto session = find(request)) return session;
  throw RpcError(Fault::unknown_session,
                 (request.name ? "no session " + *request.name + " is open" : "no session is open here") +
                     "; see: sbxctl session list");
}

void Sessions::open(const SessionRequest& request, const Responder& responder, const Use& then) {
  broker_.require_running();
  const auto session = find(request);
  if (!session) return load_new(request, responder, then);
  session->touch();
  if (session->is_implicit() && session->is_outdated())
    return reload(session, responder, [session, then] { then(session); });
  then(session);
}

void Sessions::load_new(const SessionRequest& request, const Responder& responder, const Use& then) {
  struct Opening {
    PolicySource source;
    LoadedPolicy loaded;
  };
  const auto opening = std::make_shared<Opening>(Opening{{broker_.site, request}, {}});
  opening->source.set_temporary_directory(make_temporary_directory(broker_.site));
  ++unsettled_;
  broker_.loop.offload([opening] { opening->loaded = opening->source.load(); },
                       [this, opening, request, responder, then](const std::exception_ptr& failure) {
                         std::shared_ptr<Session> session;
                         responder.guard([&] {
                           if (failure) std::rethrow_exception(failure);
                           // Another client may have opened the same session meanwhile.
                           session = find(request);
                           if (!session) session = add(request, opening->source, std::move(opening->loaded));
                           then(session);
                         });
                         const std::string& made = opening->source.temporary_directory();
                         if (!session || session->source().temporary_directory() != made)
                           ::rmdir(made.c_str());
                         settle();
                       });
}

std::shared_ptr<Session> Sessions::add(const SessionRequest& request, const PolicySource& source,
                                       LoadedPolicy loaded) {
  broker_.require_running();
  if (open_.size() >= max_sessions) {
    throw RpcError(Fault::limit_exceeded,
                   "1,024 sessions are open; end some with: sbxctl session close NAME");
  }
  const std::string name = request.name ? *request.name : invent_name(source);
  Backend& backend = broker_.backends.choose(request.options.backend);
  auto session = std::make_shared<Session>(name, !request.name, source, std::move(loaded), backend);
  open_.emplace(name, session);
  log_info("opened the session " + name + " in " + source.workspace());
  broker_.events.publish("session-opened", name, {{"workspace", encode_bytes(source.workspace())}});
  return session;
}

std::string Sessions::invent_name(const PolicySource& source) const {
  std::string stem(base_name(source.workspace()).substr(0, 32));
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  if (stem.starts_with('-') || stem.empty()) stem.insert(0, "_");
  for (std::uint64_t tag = stable_hash(source.workspace());; ++tag) {
    if (std::string name = stem + "-" + hexadecimal(tag, 4); !open_.contains(name)) return name;
  }
}

void Sessions::reload(const std::shared_ptr<Session>& session, const Responder& responder, Action then) {
  const auto loaded = std::make_shared<LoadedPolicy>();
  broker_.loop.offload(
      [loaded, source = session->source()] { *loaded = source.load(); },
      [this, loaded, session, responder, then = std::move(then)](const std::exception_ptr& failure) {
        responder.guard([&] {
          if (failure) std::rethrow_exception(failure);
          if (!is_open(session))
            throw RpcError(Fault::unknown_session, "the session " + session->name() + " was closed");
          session->replace_policy(std::move(*loaded));
          for (const auto& run : broker_.runs.of(*session)) run->follow_policy();
          then();
        });
      });
}

void Sessions::close(const std::shared_ptr<Session>& session, Action then) {
  open_.erase(session->name());
  ++unsettled_;
  broker_.runs.end_all(*session, [this, session, then = std::move(then)] {
    broker_.loop.offload([path = session->source().temporary_directory()] { remove_tree(path); },
                         [this, session, then](const std::exception_ptr&) {
                           log_info("closed the session " + session->name());
                           broker_.events.publish("session-closed", session->name(), {});
                           then();
                           settle();
                         });
  });
}

void Sessions::close_all(Action then) {
  when_settled_.push_back(std::move(then));
  ++unsettled_;
  for (const auto& session : list()) close(session, [] {});
  settle();
}

void Sessions::settle() {
  if (--unsettled_ > 0) return;
  for (const Action& action : std::exchange(when_settled_, {})) action();
}

void Sessions::collect_idle() {
  collector_.start(idle_limit_ / 4, [this] {
    collect_idle();
    for (const auto& session : list()) {
      const bool idle =
          Clock::now() - session->last_used() >= idle_limit_ && broker_.runs.of(*session).empty();
      if (session->is_implicit() && idle) close(session, [] {});
    }
  });
}

}  // namespace sbx
