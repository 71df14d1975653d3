#include "client/sbxctl/commands/undo_selection.hpp"

#include <fcntl.h>
#include <algorithm>
#include "client/sbxctl/cli/requests.hpp"
#include "client/undo/change_list.hpp"
#include "client/undo/folded_changes.hpp"
#include "client/undo/reverse_journal.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/files/name_set.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

/// What the daemon knows of a run.
struct KnownRun {
  std::string session;
  Undoable undo = Undoable::unchanged;
};

using KnownRuns = std::map<std::int64_t, KnownRun>;

KnownRuns known_runs(Client& client, const char* key, const std::string& value) {
  KnownRuns runs;
  const json::object going = client.call("run.list");
  for (const Fields& run : Fields(going).objects("runs")) {
    if (run.text(key) == value) runs[run_number(run.text("run")).value_or(0)] = {run.text("session")};
  }
  for_each_entry(client, {{"type", "run"}, {key, encode_bytes(value)}}, [&](const Fields& entry) {
    Undoable undo = entry.has("undo") ? entry.choice<Undoable>("undo") : Undoable::off;
    if (entry.text("outcome") == "lost") undo = Undoable::unchanged;
    runs[run_number(entry.text("run")).value_or(0)] = {entry.text("session"), undo};
  });
  return runs;
}

enum class Reach : std::uint8_t { run, turn, session };

/// Adds what goes with the first of the runs, and is known only to the store: the later steps of an agent
/// that ran inside, or the commands and edits of the same turn of one outside.
void add_steps(KnownRuns& runs, const std::multimap<std::int64_t, std::string>& folders, Reach reach) {
  const auto [first, known] = *runs.begin();
  const auto own = folders.find(first);
  const auto header = own == folders.end() ? std::nullopt : read_undo_header(own->second);
  const std::string turn = header ? header->turn : "";
  if (reach == Reach::turn && turn.empty()) return;
  for (auto folder = reach == Reach::turn ? folders.begin() : folders.upper_bound(first);
       folder != folders.end(); ++folder) {
    const auto other = read_undo_header(folder->second);
    // An agent's hook and its commands may differ in their variables, and so in their sessions.
    if (!other || (reach != Reach::turn && other->session != known.session)) continue;
    const std::int64_t whole = run_number(other->part_of).value_or(0);
    if (reach == Reach::turn ? other->turn != turn : reach == Reach::run && whole != first) continue;
    runs.try_emplace(folder->first, KnownRun{other->session});
    // Its result speaks for all its steps, of which the first may have changed nothing.
    if (runs.contains(whole)) runs.at(whole).undo = Undoable::unchanged;
  }
}

/// For a run of which the store has nothing. Empty if that is because it changed nothing.
std::string absence_of(std::int64_t number, Undoable undo) {
  const std::string run = "r" + std::to_string(number);
  if (undo == Undoable::unchanged) return "";
  if (undo == Undoable::off)
    return "nothing was kept of " + run +
           ": it ran outside the sandbox, with undo turned off, or under a back end without it";
  return undo == Undoable::whole ? "what was kept of " + run + " has expired"
                                 : "what was kept of " + run + " has expired, or could not be stored";
}

UndoOptions options_of(const Arguments& arguments, const std::vector<std::string>& paths) {
  UndoOptions options{{}, arguments.has("--force"), arguments.has("--dry-run")};
  for (const std::string& path : paths) {
    // As it is spelt, for the run may have put a link on the way; and as it leads, for the user may have.
    const std::string spelt = tidy_path(absolute_path(current_directory(), path));
    options.paths.push_back(spelt);
    options.paths.push_back(real_entry(host_disk(), spelt));
  }
  return options;
}

std::string octal(unsigned mode) {
  return std::to_string((mode >> 9U) & 7U) + std::to_string((mode >> 6U) & 7U) +
         std::to_string((mode >> 3U) & 7U) + std::to_string(mode & 7U);
}

bool runs_later(const std::string& path) {
  static const NameSet build_files(catalogue().build_files);
  static const NameSet dependencies(catalogue().dependency_folders);
  return build_files.find(components_of(path)) && !dependencies.find(components_of(path));
}

json::object change_json(const std::string& path, const NetChange& change, bool with_diff) {
  const FileState after = change.after.value_or(FileState());
  json::object object{{"path", encode_bytes(path)},
                      {"change", change.word()},
                      {"type", name_of(after.type != FileType::absent ? after.type : change.before.type)},
                      {"kept", change.is_kept()}};
  if (after.type != FileType::absent && after.type != FileType::directory && runs_later(path))
    object["runsLater"] = true;
  if (!change.moved_from.empty()) object["from"] = encode_bytes(change.moved_from);
  if (after.type == change.before.type && after.mode != change.before.mode)
    object["mode"] = octal(change.before.mode) + " to " + octal(after.mode);
  if (!with_diff) return object;
  object["diff"] = encode_bytes(diff_of(path, change));
  return object;
}

}  // namespace

void UndoSelection::read_store(Client& client) {
  const std::string state = Fields(client.call("daemon.status")).text("stateDirectory");
  const std::string store = follow_links(host_disk(), state + "/undo").target;
  std::vector<DirectoryEntry> entries = list_directory(AT_FDCWD, store);
  std::ranges::sort(entries, {}, [](const DirectoryEntry& entry) {
    return std::pair(reverse_number(entry.name), entry.name);
  });
  std::vector<std::string> reverse;
  for (const DirectoryEntry& entry : entries) {
    if (const auto number = run_number(entry.name)) folders_.emplace(*number, child_path(store, entry.name));
    if (reverse_number(entry.name) != 0) reverse.push_back(child_path(store, entry.name));
  }
  stamps = RestoredStamps(std::move(reverse));
}

/// The latest run here that changed something and is not yet undone; for a redo, the one that was undone
/// last.
std::string UndoSelection::find_last(const Arguments& arguments) {
  const std::string here = current_directory();
  const auto session = arguments.get("--session");
  std::vector<std::pair<std::int64_t, std::string>> candidates(folders_.rbegin(), folders_.rend());
  if (direction_ == Direction::redo)
    std::ranges::sort(candidates, std::greater(),
                      [](const auto& one) { return reverse_number(base_name(one.second)); });
  const UndoOptions given = std::exchange(options, {});
  for (const auto& [number, folder] : candidates) {
    const auto header = read_undo_header(folder);
    if (!header || (header->author == Author::undo) != (direction_ == Direction::redo) ||
        (session ? header->session != *session
                 : header->workspace.empty() || !is_within(here, header->workspace)))
      continue;
    add(number, Undoable::unchanged, true);
    const auto is_noticed = [](const auto& entry) {
      return !entry.second.is_in_cache || entry.second.word() == "removed";
    };
    const bool was_undone =
        std::ranges::any_of(std::ranges::subrange(folders_.lower_bound(number), folders_.upper_bound(number)),
                            [](const auto& one) { return reverse_number(base_name(one.second)) != 0; });
    const bool is_it = was_undone ? !foresee().empty() : std::ranges::any_of(changes(), is_noticed);
    journals.clear();
    gaps.clear();
    if (!is_it) continue;
    options = given;
    return header->run;
  }
  throw RpcError(Fault::unknown_run,
                 std::string(session ? "no run of that session " : "no run in this workspace ") +
                     (direction_ == Direction::redo ? "has been undone" : "has changes to undo") +
                     "; see: sbxctl log");
}

UndoSelection::UndoSelection(const Arguments& arguments, Direction direction) : direction_(direction) {
  std::vector<std::string> operands =
      arguments.has("operands") ? arguments.repeated.at("operands") : std::vector<std::string>();
  const bool is_span = arguments.has("--since");
  if (!is_span && operands.empty())
    throw UsageError("name a run or say `last`, or give --session NAME --since RUN");
  std::string run = is_span ? arguments.values.at("--since") : operands.front();
  if (!is_span) operands.erase(operands.begin());
  options = options_of(arguments, operands);

  Client client = connect(Socket::admin);
  read_store(client);
  const bool is_last = run == "last";
  if (is_last) run = find_last(arguments);
  const std::int64_t first = run.find('.') == std::string::npos ? run_number(run).value_or(0) : 0;
  KnownRuns runs = known_runs(client, "run", run);
  if (const auto header =
          folders_.contains(first) ? read_undo_header(folders_.lower_bound(first)->second) : std::nullopt)
    runs.try_emplace(first, KnownRun{header->session});
  if (!runs.contains(first))
    throw RpcError(Fault::unknown_run, "no run " + printable(run, 80) + " is known; see: sbxctl log");
  const std::string session = runs.at(first).session;
  if (arguments.get("--session").value_or(session) != session)
    throw UsageError(run + " is a run of the session " + session);

  if (is_span) runs.merge(known_runs(client, "session", session));
  runs.erase(runs.begin(), runs.find(first));
  add_steps(runs, folders_, is_span ? Reach::session : is_last ? Reach::turn : Reach::run);
  for (const auto& [number, known] : runs) add(number, known.undo, is_span || runs.size() > 1);
}

UndoSelection::UndoSelection(Client& client, const std::string& run, Undoable undo) {
  read_store(client);
  add(run_number(run).value_or(0), undo, false);
}

void UndoSelection::add(std::int64_t number, Undoable undo, bool may_be_absent) {
  const std::size_t gaps_before = gaps.size();
  const std::string partly = "r" + std::to_string(number) + " is only partly undoable: ";
  bool is_stored = false;
  for (auto [folder, end] = folders_.equal_range(number); folder != end; ++folder) {
    const auto header = read_undo_header(folder->second);
    is_stored = is_stored || header;
    if (!header || (header->author == Author::undo) != (direction_ == Direction::redo)) continue;
    for (const std::string& gap : journals.emplace_front(folder->second).gaps()) gaps.push_back(partly + gap);
  }
  if (direction_ == Direction::redo) {
    return journals.sort([](const Journal& one, const Journal& other) {
      return reverse_number(base_name(one.folder())) > reverse_number(base_name(other.folder()));
    });
  }
  const std::string absence = is_stored ? "" : absence_of(number, undo);
  if (!absence.empty() && !may_be_absent) throw RpcError(Fault::unknown_run, absence);
  if (!absence.empty()) gaps.push_back(absence);
  if (undo == Undoable::partly && gaps.size() == gaps_before)
    gaps.push_back(partly + "its journal could not be written");
}

std::map<std::string, Restorer::Outcome> UndoSelection::foresee() {
  Restorer restorer({options.paths, options.force, true}, stamps);
  for (Journal& journal : journals) restorer.undo(journal);
  return restorer.outcomes();
}

json::array UndoSelection::runs() const {
  std::set<std::int64_t> numbers;
  for (const Journal& journal : journals) numbers.insert(run_number(journal.header().run).value_or(0));
  json::array names;
  for (const std::int64_t number : numbers) names.emplace_back("r" + std::to_string(number));
  return names;
}

std::map<std::string, NetChange> UndoSelection::changes() const {
  std::vector<const Journal*> attempts;
  for (const Journal& journal : std::views::reverse(journals)) {
    if (journal.header().author == Author::run) attempts.push_back(&journal);
  }
  return list_changes(attempts, options);
}

json::object UndoSelection::listing(bool with_diffs) const {
  const std::map<std::string, NetChange> all = changes();
  json::array folded;
  std::set<std::string> hidden;
  for (auto& [folder, fold] : fold_changes(all, options)) {
    folded.push_back({{"path", encode_bytes(folder)},
                      {"summary", encode_bytes(fold.summary)},
                      {"count", fold.paths.size()}});
    hidden.merge(fold.paths);
  }
  json::array listed;
  for (const auto& [path, change] : all) {
    json::object one = change_json(path, change, with_diffs && !hidden.contains(path));
    if (hidden.contains(path)) one["folded"] = true;
    if (hidden.contains(path) && with_diffs) one["diff"] = "";
    listed.push_back(std::move(one));
  }
  return {{"runs", runs()},
          {"changes", std::move(listed)},
          {"folded", std::move(folded)},
          {"gaps", encode_bytes(gaps)}};
}

}  // namespace sbx::ctl
