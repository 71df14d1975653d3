#include "daemon/sessions/sessions.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/loop/countdown.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/sessions/own_cache.hpp"
#include "daemon/sessions/private_home.hpp"
#include "daemon/sessions/state_folders.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_sessions = 1024;

void require_same_options(const Session& session, const SessionOptions& given) {
  using Option = std::optional<std::string>;
  const SessionOptions& opened = session.options();
  const auto compare = [&](const std::string& what, const Option& wanted, const Option& present) {
    if (!wanted || wanted == present) return;
    throw RpcError(Fault::session_conflict,
                   "the session " + session.name() + " is open with another " + what +
                       "; leave that option out, pick another name, or run: sbxctl session close " +
                       session.name());
  };
  const auto real = [](const Option& path) { return path ? Option(real_path(*path)) : path; };
  compare("workspace (" + session.source().workspace() + ")", real(given.workspace),
          session.source().workspace());
  compare("parent", given.parent, opened.parent);
  // The user may have switched the profile under an agent that still names the first.
  if (given.profile != opened.profile) {
    compare("profile (" + session.policy().profile + ")", given.profile, session.policy().profile);
  }
  compare("policy", real(given.policy_file), real(opened.policy_file));
  compare("policy", given.policy_text, opened.policy_text);
  compare("back end (" + session.backend().name() + ")", given.backend, session.backend().name());
}

}  // namespace

Sessions::Sessions(EventLoop& loop, const DaemonPaths& paths, Backends& backends, Events& events,
                   SessionTable& table, Grants& grants, PolicyChanges& changes, const SessionRecords& records,
                   Clock::duration idle_limit)
    : loop_(loop),
      paths_(paths),
      backends_(backends),
      events_(events),
      table_(table),
      grants_(grants),
      changes_(changes),
      records_(records),
      idle_limit_(idle_limit),
      collector_(loop) {
  collect_idle();
}

void Sessions::require_running() const {
  if (is_stopping_)
    throw RpcError(Fault::shutting_down, "the daemon is shutting down; try again to start a new one");
}

std::shared_ptr<Session> Sessions::find(const SessionRequest& request) const {
  if (request.name) {
    auto session = table_.named(*request.name);
    if (session) require_same_options(*session, request.options);
    return session;
  }
  if (request.options.parent) Fields::fail("name", "is missing; a child session needs one");
  const PolicySource wanted(paths_, request);
  for (const auto& session : table_.list()) {
    if (session->is_implicit() && session->source().agrees_with(wanted, session->policy())) return session;
  }
  return nullptr;
}

std::shared_ptr<Session> Sessions::require(const SessionRequest& request) const {
  if (auto session = find(request)) return session;
  if (request.name) return table_.require(*request.name);
  throw RpcError(Fault::unknown_session, "no session is open here; see: sbxctl session list");
}

void Sessions::open(const SessionRequest& request, const Done& failed, const Use& then) {
  require_running();
  require_no_other_restrictions(paths_, request);
  const auto session = find(request);
  if (!session)
    return request.options.parent ? load_child(request, failed, then)
                                  : load_new(request, request.options.profile, failed, then);
  session->touch();
  for (auto child = session; child->parent(); child = child->parent()) {
    if (child->relink_narrowing()) changes_.spread({child}, [](const ChangeOutcome&) {});
  }
  const auto go_on = [this, session, failed, then](const ChangeOutcome& outcome) {
    guarded(failed, [&] {
      if (outcome.failure) std::rethrow_exception(outcome.failure);
      table_.require_open(*session);
      then(session);
    });
  };
  if (session->is_outdated()) return changes_.follow_files(session, go_on);
  if (session->has_drifted()) return changes_.relink(session, go_on);
  if (session->is_search_due()) return changes_.search(session, go_on);
  then(session);
}

void Sessions::restore(const std::string& name, const Environment& callers, const Done& failed,
                       const Callback& then) {
  if (table_.named(name) || !records_.has(name)) return then();
  const auto is_open = std::make_shared<bool>(false);
  const Done not_restored = [=](const std::exception_ptr& failure) {
    failed(*is_open ? failure
                    : std::make_exception_ptr(PolicyError(
                          "the session " + name + " cannot be opened as it was: " + message_of(failure) +
                          ". To start afresh, run: sbxctl session close " + name)));
  };
  const Use opened = [is_open, then](const auto&) {
    *is_open = true;
    then();
  };
  guarded(not_restored, [&] {
    require_running();
    SessionRecords::Record record = records_.find(name).value();
    SessionRequest& request = record.request;
    request.environment.merge(Environment(callers.empty() ? paths_.environment : callers));
    std::erase_if(request.environment, [](const auto& entry) { return entry.second.empty(); });
    if (!request.options.parent) return load_new(request, record.profile, not_restored, opened);
    restore(*request.options.parent, callers, not_restored,
            [=, this] { load_child(request, not_restored, opened); });
  });
}

void Sessions::load_child(const SessionRequest& request, const Done& failed, const Use& then) {
  constexpr std::size_t max_depth = 16;
  const auto parent = table_.require(*request.options.parent);
  if (parent->lineage().size() >= max_depth)
    throw RpcError(Fault::limit_exceeded, "sessions nest at most 16 deep");
  require_same_options(
      *parent, {request.options.workspace, request.options.profile, {}, {}, request.options.backend, {}});
  const auto narrowing = std::make_shared<LoadedPolicy>();
  loop_.offload([narrowing, source = parent->source(),
                 options = request.options] { *narrowing = source.load_narrowing(options); },
                [=, this](const std::exception_ptr& failure) {
                  guarded(failed, [&] {
                    if (failure) std::rethrow_exception(failure);
                    table_.require_open(*parent);
                    auto session = find(request);
                    if (!session)
                      session = admit(std::make_shared<Session>(*request.name, parent, request.options,
                                                                std::move(*narrowing)));
                    then(session);
                  });
                });
}

void Sessions::load_new(const SessionRequest& request, const std::optional<std::string>& profile,
                        const Done& failed, const Use& then) {
  struct Opening {
    PolicySource source;
    LoadedPolicy loaded;
  };
  const auto opening = std::make_shared<Opening>(Opening{{paths_, request}, {}});
  if (profile) opening->source.set_profile(*profile);
  const std::string temporary = make_temporary_directory(paths_);
  opening->source.set_own_directories(
      temporary, private_home_path(paths_, request.name, opening->source.workspace(), temporary),
      output_directory(paths_, temporary));
  ++unsettled_;
  loop_.offload([opening] { opening->loaded = opening->source.load(); },
                [this, opening, request, failed, then](const std::exception_ptr& failure) {
                  std::shared_ptr<Session> session;
                  guarded(failed, [&] {
                    if (failure) std::rethrow_exception(failure);
                    // Another client may have opened the same session meanwhile.
                    session = find(request);
                    if (!session) session = add(request, opening->source, std::move(opening->loaded));
                    then(session);
                  });
                  const std::string& made = opening->source.temporary_directory();
                  if (!session || session->source().temporary_directory() != made) ::rmdir(made.c_str());
                  settle();
                });
}

std::shared_ptr<Session> Sessions::add(const SessionRequest& request, const PolicySource& source,
                                       LoadedPolicy loaded) {
  Backend& backend = backends_.choose(request.options.backend);
  if (!request.options.backend)
    require_consent(backend, loaded.policy, find_places(source.environment()).user_policy());
  return admit(std::make_shared<Session>(request.name ? *request.name : invent_name(source), !request.name,
                                         source, std::move(loaded), backend));
}

std::shared_ptr<Session> Sessions::admit(std::shared_ptr<Session> session) {
  require_running();
  if (table_.size() >= max_sessions) {
    throw RpcError(Fault::limit_exceeded,
                   "1,024 sessions are open; end some with: sbxctl session close NAME");
  }
  session->rebuild(grants_.of(*session));
  if (!session->is_implicit() && !records_.has(session->name()))
    records_.save(*session, session->source().profile());
  table_.add(session);
  const std::string& workspace = session->source().workspace();
  log_info("opened the session " + session->name() + " in " + workspace);
  events_.publish(Event::session_opened, session->name(), {{"workspace", encode_bytes(workspace)}});
  return session;
}

std::string Sessions::invent_name(const PolicySource& source) const {
  std::string stem(base_name(source.workspace()).substr(0, 32));
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  if (stem.starts_with('-') || stem.empty()) stem.insert(0, "_");
  for (std::uint64_t tag = stable_hash(source.workspace());; ++tag) {
    if (std::string name = stem + "-" + hexadecimal(tag, 4); !table_.named(name) && !records_.has(name))
      return name;
  }
}

void Sessions::close(const SessionRequest& request, const std::function<void(const std::string&)>& then) {
  const bool is_only_remembered = request.name && !table_.named(*request.name) && records_.has(*request.name);
  const auto session = is_only_remembered ? nullptr : require(request);
  const std::string name = session ? session->name() : request.name.value_or("");
  const std::string workspace = session && session->is_implicit() ? session->source().workspace() : "";
  // Its commands end first, since they must not outlive its denials.
  const std::vector<std::string> family = records_.forget(name);
  const Callback ended = [=, this] {
    for (const std::string& member : family) {
      if (!table_.named(member)) grants_.end_denials(member, member == name ? workspace : "");
    }
    then(name);
  };
  session ? end(session, ended) : ended();
}

void Sessions::end(const std::shared_ptr<Session>& session, Callback then) {
  if (!table_.is_open(*session)) return then();
  table_.remove(*session);
  ++unsettled_;
  const Callback closed = [this, session, then = std::move(then)] {
    log_info("closed the session " + session->name());
    events_.publish(Event::session_closed, session->name(), {});
    then();
    settle();
  };
  const Countdown emptied([this, session, closed] {
    if (session->parent()) return closed();
    loop_.offload(
        [path = session->source().temporary_directory(), output = session->source().output_directory(),
         home = session->is_implicit() ? session->source().private_home() : "", policy = session->policy()] {
          sweep_own_cache(policy);
          remove_tree(path);
          remove_tree(output);
          if (!home.empty()) remove_tree(home);
        },
        [closed](const std::exception_ptr&) { closed(); });
  });
  for (const auto& child : table_.list()) {
    if (child->parent() == session) end(child, emptied.step());
  }
  for (SessionObserver* observer : table_.observers) observer->closing(*session, emptied);
  emptied.start();
}

void Sessions::close_all(Callback then) {
  is_stopping_ = true;
  when_settled_.push_back(std::move(then));
  ++unsettled_;
  for (const auto& session : table_.list()) end(session, [] {});
  settle();
}

void Sessions::settle() {
  if (--unsettled_ > 0) return;
  for (const Callback& action : std::exchange(when_settled_, {})) action();
}

void Sessions::collect_idle() {
  collector_.start(idle_limit_ / 4, [this] {
    collect_idle();
    for (const auto& session : table_.list()) {
      const auto uses_it = [&](const SessionObserver* observer) { return observer->is_using(*session); };
      if (session->is_implicit() && Clock::now() - session->last_used() >= idle_limit_ &&
          std::ranges::none_of(table_.observers, uses_it))
        end(session, [] {});
    }
  });
}

}  // namespace sbx
