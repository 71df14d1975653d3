#include "client/sbxctl/commands/undo_selection.hpp"

#include <fcntl.h>
#include <algorithm>
#include "client/sbxctl/cli/requests.hpp"
#include "client/undo/change_list.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/undo/undo_header.hpp"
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

/// The runs' folders, by their numbers.
std::multimap<std::int64_t, std::string> stored_runs(Client& client) {
  const std::string store = Fields(client.call("daemon.status")).text("stateDirectory") + "/undo";
  std::vector<DirectoryEntry> entries = list_directory(AT_FDCWD, store);
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  std::multimap<std::int64_t, std::string> folders;
  for (const DirectoryEntry& entry : entries) {
    if (const auto number = run_number(entry.name)) folders.emplace(*number, child_path(store, entry.name));
  }
  return folders;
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

UndoSelection::UndoSelection(const Arguments& arguments) {
  std::vector<std::string> operands =
      arguments.has("operands") ? arguments.repeated.at("operands") : std::vector<std::string>();
  const bool is_span = arguments.has("--since");
  if (!is_span && operands.empty()) throw UsageError("name a run, or give --session NAME --since RUN");
  const std::string run = is_span ? arguments.values.at("--since") : operands.front();
  if (!is_span) operands.erase(operands.begin());
  options = options_of(arguments, operands);

  Client client = connect(Socket::admin);
  const auto folders = stored_runs(client);
  const std::int64_t first = run.find('.') == std::string::npos ? run_number(run).value_or(0) : 0;
  KnownRuns runs = known_runs(client, "run", run);
  if (const auto header =
          folders.contains(first) ? read_undo_header(folders.find(first)->second) : std::nullopt)
    runs.try_emplace(first, KnownRun{header->session});
  if (!runs.contains(first))
    throw RpcError(Fault::unknown_run, "no run " + printable(run, 80) + " is known; see: sbxctl log");
  const std::string session = runs.at(first).session;
  if (arguments.get("--session").value_or(session) != session)
    throw UsageError(run + " is a run of the session " + session);
  if (is_span) runs.merge(known_runs(client, "session", session));
  runs.erase(runs.begin(), runs.find(first));

  for (const auto& [number, known] : runs) add(folders, number, known.undo, is_span);
}

UndoSelection::UndoSelection(Client& client, const std::string& run, Undoable undo) {
  add(stored_runs(client), run_number(run).value_or(0), undo, false);
}

void UndoSelection::add(const Folders& folders, std::int64_t number, Undoable undo, bool may_be_absent) {
  const std::size_t gaps_before = gaps.size();
  for (auto [folder, end] = folders.equal_range(number); folder != end; ++folder) {
    if (!read_undo_header(folder->second)) continue;
    for (const std::string& gap : journals.emplace_back(folder->second).gaps())
      gaps.push_back("r" + std::to_string(number) + " is only partly undoable: " + gap);
  }
  const bool is_stored = !journals.empty() && run_number(journals.back().header().run) == number;
  const std::string absence = is_stored ? "" : absence_of(number, undo);
  if (!absence.empty() && !may_be_absent) throw RpcError(Fault::unknown_run, absence);
  if (!absence.empty()) gaps.push_back(absence);
  if (undo == Undoable::partly && gaps.size() == gaps_before)
    gaps.push_back("r" + std::to_string(number) +
                   " is only partly undoable: its journal could not be written");
}

json::array UndoSelection::runs() const {
  json::array names;
  for (const Journal& journal : journals) {
    if (names.empty() || names.back().as_string() != journal.header().run)
      names.emplace_back(journal.header().run);
  }
  return names;
}

json::object UndoSelection::listing(bool with_diffs) const {
  json::array changes;
  for (const auto& [path, change] : list_changes(journals, options))
    changes.push_back(change_json(path, change, with_diffs));
  return {{"runs", runs()}, {"changes", std::move(changes)}, {"gaps", encode_bytes(gaps)}};
}

}  // namespace sbx::ctl
