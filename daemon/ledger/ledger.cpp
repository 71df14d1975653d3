#include "daemon/ledger/ledger.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "daemon/loop/log.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/flush.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::int64_t ids_at_a_time = 1000;
constexpr std::size_t max_pending = 50'000;
constexpr std::size_t entries_between_prunings = 1000;
/// The shortest runs end sooner, and then their start is never written.
constexpr std::chrono::milliseconds delay_of_starts{20};

LedgerEntry make_entry(EntryType type, const std::string& session, json::object details) {
  const auto take = [&](const char* key) {
    std::string value = Fields(details).optional_text(key).value_or("");
    details.stable_erase(key);
    return value;
  };
  LedgerEntry entry{0, wall_time_now(), type, session, take("run"), take("verdict"), ""};
  details.stable_erase("session");
  entry.details = trim(json_line(std::move(details)));
  return entry;
}

bool is_full(const std::string& directory) {
  struct statvfs disk{};
  return ::statvfs(directory.c_str(), &disk) == 0 &&
         ((disk.f_blocks != 0 && disk.f_bavail == 0) || (disk.f_files != 0 && disk.f_favail == 0));
}

}  // namespace

Ledger::Ledger(EventLoop& loop, const DaemonPaths& paths, std::int64_t last_id)
    : loop_(loop),
      file_(paths.places.state + "/ledger.db"),
      denials_marker_(child_path(paths.places.state, denials_marker)),
      daemon_(paths.runtime_directory),
      ids_{last_id, last_id} {
  try {
    open();
  } catch (const std::exception& error) {
    store_.reset();
    saved_.clear();
    if (host_disk().exists(denials_marker_)) {
      throw std::runtime_error(describe(error.what()) +
                               " Your saved denials are in it, so nothing can run. Mend it, or move it " +
                               "away and make them again.");
    }
    if (dynamic_cast<const NewerLedger*>(&error) != nullptr) throw std::runtime_error(describe(error.what()));
    note_failure(error);
    if (store_) ids_.limit = store_->reserve_ids(ids_.last + ids_at_a_time) + ids_.last + ids_at_a_time;
  }
  first_grants_ = saved_;
  last_earlier_id_ = ids_.last;
  thread_ = std::thread([this] { work(); });
}

void Ledger::open() {
  if (FileStatus status{};
      host_disk().exists(denials_marker_) && ::stat(file_.c_str(), &status) == 0 && status.st_size == 0) {
    throw std::runtime_error("it has been emptied");
  }
  store_.emplace(file_, daemon_);
  lost_runs_ = store_->begun_runs();
  saved_ = store_->grants();
  unmark_denials();
  if (const std::int64_t behind = ids_.last - store_->reserve_ids(0); behind > 0) store_->reserve_ids(behind);
  ids_.last = store_->reserve_ids(ids_at_a_time);
  ids_.limit = ids_.last + ids_at_a_time;
  since_pruning_ = entries_between_prunings;
}

void Ledger::unmark_denials() const {
  if (std::ranges::find(saved_, Effect::deny, &Grant::effect) == saved_.end())
    ::unlink(denials_marker_.c_str());
}

/// A damaged file is put aside for the user, and a new one takes its place.
void Ledger::note_failure(const std::exception& error) {
  std::string problem = describe(error.what()) + " Runs are not being recorded.";
  if (dynamic_cast<const sqlite::Damage*>(&error) != nullptr) {
    const std::string aside = file_ + ".damaged-" + std::to_string(wall_time_now());
    for (const char* suffix : {"", "-wal", "-shm"})
      static_cast<void>(::rename((file_ + suffix).c_str(), (aside + suffix).c_str()));
    try {
      store_.emplace(file_, daemon_);
      for (const Grant& grant : saved_) store_->save_grant(grant);
      store_->reserve_ids(highest_id_ == 0 ? 0 : highest_id_ + (2 * ids_at_a_time));
      problem = "The ledger was damaged (" + std::string(error.what()) + "). It is now " + aside +
                ", and a new one was begun.";
      const std::scoped_lock lock(mutex_);
      replacement_ = problem;
    } catch (const std::exception& next) {
      problem = describe(next.what()) + " Runs are not being recorded.";
    }
  }
  const std::scoped_lock lock(mutex_);
  if (problem != problem_) log_error(problem);
  problem_ = problem;
}

std::string Ledger::describe(const std::string& cause) const {
  // SQLite's words for that often sound like damage.
  return "The ledger " + file_ + " cannot be used: " + cause +
         (is_full(parent_path(file_)) ? ". Its disk is full, so make room first." : ".");
}

std::string Ledger::problem() const {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

std::string Ledger::new_id(char prefix) {
  if (ids_.last >= ids_.limit && next_ids_ && next_ids_->limit > ids_.last) {
    ids_ = {std::max(ids_.last, next_ids_->last), next_ids_->limit};
    next_ids_.reset();
  }
  highest_id_ = ++ids_.last;
  if (ids_.last % (ids_at_a_time / 4) == 0 && (!next_ids_ || next_ids_->limit <= ids_.last))
    reserve_more_ids();
  return prefix + std::to_string(ids_.last);
}

void Ledger::reserve_more_ids() {
  const auto before = std::make_shared<std::int64_t>();
  use([before](Store& store) { *before = store.reserve_ids(ids_at_a_time); },
      [this, before](const std::exception_ptr& failure) {
        if (!failure) next_ids_ = {*before, *before + ids_at_a_time};
      });
}

void Ledger::record(EntryType type, const std::string& session, json::object details, bool is_provisional) {
  LedgerEntry entry = make_entry(type, session, std::move(details));
  entry.provisional = is_provisional;
  enqueue(std::move(entry), !is_provisional);
}

void Ledger::when_written(Callback then) {
  enqueue([this, then = std::move(then)]() mutable { loop_.post(std::move(then)); }, true);
}

void Ledger::save_grant(const Grant& grant, Done done) {
  use(
      [this, grant](Store& store) {
        if (grant.effect == Effect::deny)
          flush_to_disk(open_file(denials_marker_, O_WRONLY | O_CREAT, 0600).get());
        store.save_grant(grant);
        saved_.push_back(grant);
      },
      std::move(done));
}

void Ledger::erase_grant(const std::string& id, Done done) {
  use(
      [this, id](Store& store) {
        store.erase_grant(id);
        std::erase_if(saved_, [&](const Grant& grant) { return grant.id == id; });
        unmark_denials();
      },
      std::move(done));
}

void Ledger::use(std::function<void(Store&)> work, Done done) {
  enqueue(
      [this, work = std::move(work), done = std::move(done)]() mutable {
        std::exception_ptr failure;
        try {
          if (store_) work(*store_);
          if (!store_) failure = std::make_exception_ptr(RpcError(Fault::ledger_unavailable, problem()));
        } catch (const std::exception& error) {
          failure = std::make_exception_ptr(
              RpcError(Fault::ledger_unavailable, describe(error.what()) + " Nothing was changed."));
        }
        loop_.post([done = std::move(done), failure] { done(failure); });
      },
      true);
}

void Ledger::enqueue(Job job, bool urgent) {
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() >= max_pending && std::holds_alternative<LedgerEntry>(job)) {
    problem_ = describe("its disk is too slow") + " Some entries are missing.";
    return;
  }
  jobs_.push_back(std::move(job));
  urgent_ = urgent_ || urgent;
  if (urgent || jobs_.size() == 1) wake_.notify_one();
}

void Ledger::work() {
  for (bool last_round = false; !last_round;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    wake_.wait_for(lock, delay_of_starts, [this] { return closing_ || urgent_; });
    std::deque<Job> jobs = std::exchange(jobs_, {});
    urgent_ = false;
    last_round = closing_;
    lock.unlock();

    std::vector<LedgerEntry> entries;
    for (Job& job : jobs) {
      if (auto* entry = std::get_if<LedgerEntry>(&job)) {
        if (entry->type == EntryType::run || entry->type == EntryType::job)
          std::erase_if(entries,
                        [&](const LedgerEntry& old) { return old.provisional && old.run == entry->run; });
        entries.push_back(std::move(*entry));
        continue;
      }
      flush(entries);
      std::get<std::function<void()>>(job)();
    }
    flush(entries);
  }
}

void Ledger::flush(std::vector<LedgerEntry>& entries) {
  const std::vector<LedgerEntry> batch = std::exchange(entries, {});
  // The second attempt is for a ledger that was begun anew.
  for (int attempt = 0; attempt < 2 && !batch.empty(); ++attempt) {
    try {
      // The disk may have been full.
      if (!store_) store_.emplace(file_, daemon_);
      store_->append(batch);
      since_pruning_ += batch.size();
      attempt = 2;
      if (since_pruning_ >= entries_between_prunings) {
        since_pruning_ = 0;
        store_->prune(wall_time_now());
      }
      const std::scoped_lock lock(mutex_);
      problem_ = replacement_;
    } catch (const std::exception& error) {
      note_failure(error);
    }
  }
}

void Ledger::close() {
  if (!thread_.joinable()) return;
  use(
      [used = ids_.last, reserved = next_ids_.value_or(ids_).limit,
       contiguous = !next_ids_ || next_ids_->last == ids_.limit](Store& store) {
        if (contiguous) store.return_ids(used, reserved);
      },
      [](const std::exception_ptr&) {});
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
  store_.reset();
}

}  // namespace sbx
