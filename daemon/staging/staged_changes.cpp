#include "daemon/staging/staged_changes.hpp"

#include <fcntl.h>
#include <algorithm>

#include "daemon/loop/log.hpp"
#include "daemon/staging/object_server.hpp"
#include "daemon/staging/replaced_versions.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/protection/held_files.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/messages/reason_words.hpp"

namespace sbx {
namespace {

/// Nobody reads more in a question. `sbxctl review` shows it.
constexpr std::size_t max_question_diff = std::size_t{256} << 10U;

struct Candidate {
  report::StagedFile file;
  Version before{};
  Version after{};
  std::string tree{};  ///< The work tree in which it lies.
  bool is_accepted = false;
};

/// Notes the file's work tree, and returns its repository if that is part of the project. A command could
/// point a `.git` file at any other that the user has cloned.
std::string repository_around(Candidate& candidate, const std::string& workspace, const std::string& own) {
  const auto repository = repository_above(host_disk(), candidate.file.path);
  if (!repository) return "";
  const std::string& tree = candidate.tree = repository->tree;
  const std::string common = common_directory_of(host_disk(), repository->directory);
  const bool belongs = is_within(common, workspace) || (!own.empty() && is_within(common, own)) ||
                       (is_within(workspace, tree) && is_within(common, tree));
  return belongs ? common : "";
}

bool is_in_history(UserHistory& history, const Candidate& candidate) {
  const std::string path = candidate.file.path.substr(candidate.tree.size() + 1);
  // Nearly every path is absent from some commit, so that alone would let any file be removed.
  return history.holds(path, candidate.after) &&
         (candidate.after.type != Version::Type::absent || history.holds(path, candidate.before));
}

}  // namespace

struct StagedChanges::Operation {
  std::int64_t ticket;
  std::string program;
  Release release;
  std::vector<Candidate> candidates{};
  std::map<std::string, std::vector<Candidate*>> by_repository{};
  std::optional<ObjectServer> server{};
  std::string diff{};

  [[nodiscard]] std::vector<std::string> paths(bool accepted) const {
    std::vector<std::string> found;
    for (const Candidate& one : candidates) {
      if (one.is_accepted == accepted) found.push_back(one.file.path);
    }
    return found;
  }
};

void StagedChanges::offload(Callback work, Callback then) {
  loop_.offload(std::move(work),
                [weak = weak_from_this(), then = std::move(then)](const std::exception_ptr& failure) {
                  if (failure) log_error("a staged change could not be checked");
                  if (!weak.expired()) then();
                });
}

void StagedChanges::decide(const report::Staged& staged, Release release) {
  const auto operation = std::make_shared<Operation>(staged.ticket, staged.program, std::move(release));
  for (const report::StagedFile& file : staged.files)
    operation->candidates.push_back({file, {Version::Type::other}, {Version::Type::other}});
  offload(
      [operation, places = session_.policy().protection,
       own = session_.loaded().project.git.common_directory] {
        for (Candidate& one : operation->candidates) {
          one.before = version_at(AT_FDCWD, one.file.path);
          one.after = version_at(AT_FDCWD, one.file.content);
          one.is_accepted = one.file.may_be_known && was_replaced(places.state, one.file.path, one.after);
          if (one.is_accepted || !one.file.may_be_known) continue;
          // A clone of the project holds the project's versions.
          for (const std::string& repository : std::set{repository_around(one, places.workspace, own), own}) {
            if (!repository.empty() && !one.tree.empty())
              operation->by_repository[repository].push_back(&one);
          }
        }
      },
      [this, operation] { search_history(operation); });
}

void StagedChanges::search_history(const std::shared_ptr<Operation>& operation) {
  operation->server.reset();
  if (operation->by_repository.empty() || operation->paths(false).empty()) {
    return offload(
        [operation] {
          for (const Candidate& one : operation->candidates) {
            if (!one.is_accepted) operation->diff += diff_of_versions(one.file.path, one.before, one.after);
          }
        },
        [this, operation] { ask(operation); });
  }
  auto next = operation->by_repository.extract(operation->by_repository.begin());
  try {
    operation->server.emplace(loop_, children_, session_.sandbox(), session_.policy(),
                              session_.outside_environment(), next.key());
  } catch (const std::exception& error) {
    log_error(std::string("cannot read a repository's history: ") + error.what());
    return search_history(operation);
  }
  offload(
      [operation, reader = operation->server->reader(), state = session_.policy().protection.state,
       repository = next.key(), candidates = next.mapped()] {
        UserHistory history(RefRecord(state, repository).tips(), reader);
        for (Candidate* one : candidates) one->is_accepted = one->is_accepted || is_in_history(history, *one);
      },
      [this, operation] { search_history(operation); });
}

void StagedChanges::ask(const std::shared_ptr<Operation>& operation) {
  const std::vector<std::string> paths = operation->paths(false);
  const auto is_unshowable = [](const Candidate& one) {
    return !one.is_accepted && (one.after.type == Version::Type::other || contains(one.after.content, '\0'));
  };
  const auto was_refused = [&](const std::string& path) {
    return answers_.contains(path) &&
           (answers_[path] == Approval::refused || answers_[path] == Approval::timed_out);
  };
  if (paths.empty() || std::ranges::all_of(paths, was_refused) ||
      operation->diff.size() > max_question_diff || std::ranges::any_of(operation->candidates, is_unshowable))
    return conclude(operation);
  Question question;
  question.kind = name_of(Kind::file);
  question.operation = name_of(Access::write);
  question.target = question.grant = paths.front();
  const report::StagedFile& first =
      std::ranges::find(operation->candidates, false, &Candidate::is_accepted)->file;
  question.rule = in_words(first.rule, first.cause);
  question.guarded = true;
  question.choices = {Choice::deny, Choice::once};
  question.program = operation->program;
  question.paths = paths;
  question.diff = operation->diff;
  approvals_.ask_about_change(std::move(question), [this, operation, paths](const Ruling& ruling) {
    if (ruling.approval == Approval::stale) return ask(operation);
    for (const std::string& path : paths) answers_[path] = ruling.approval;
    for (Candidate& one : operation->candidates)
      one.is_accepted = one.is_accepted || ruling.approval == Approval::granted;
    conclude(operation);
  });
}

void StagedChanges::conclude(const std::shared_ptr<Operation>& operation) {
  offload(
      [operation, state = session_.policy().protection.state] {
        for (const Candidate& one : operation->candidates) {
          if (one.is_accepted && one.file.may_be_known) remember_replaced(state, one.file.path, one.before);
        }
      },
      [this, operation] {
        for (const std::string& path : operation->paths(true)) held_.erase(path);
        operation->release(
            {.ticket = operation->ticket, .judge_again = false, .accepted = operation->paths(true)});
      });
}

std::vector<Violation> StagedChanges::take_held(const report::Held& held, const std::string& run) {
  std::vector<Violation> violations;
  for (const report::StagedFile& file : held.files) {
    const auto answer = answers_.find(file.path);
    const bool has_answer = answer != answers_.end() && answer->second != Approval::granted;
    violations.push_back({.operation = std::string(name_of(Access::write)),
                          .target = file.path,
                          .rule = in_words(file.rule, file.cause),
                          .obstacle = Obstacle::guard,
                          .program = held.program,
                          .suggestion = "sbxctl review " + run,
                          .approval = has_answer ? answer->second : Approval::withdrawn});
    held_.insert(file.path);
    holds_hooks_ = holds_hooks_ || file.is_hook;
    holds_checkout_ = holds_checkout_ || (held.program == "git" && !file.is_hook && file.may_be_known);
  }
  return violations;
}

std::string StagedChanges::remark(const std::string& run) const {
  if (held_.empty()) return "";
  return "The changes to " + counted(held_.size(), "protected file") +
         " were held back, though the command was not told" +
         (holds_checkout_ ? ". The work tree now differs from the branch, so do not commit those files"
                          : "") +
         (holds_hooks_ ? ". The project's hooks are not installed" : "") +
         ". The user reviews and applies them with: sbxctl review " + run;
}

}  // namespace sbx
