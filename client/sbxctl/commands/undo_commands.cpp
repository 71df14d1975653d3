#include <unistd.h>
#include <chrono>
#include <csignal>
#include <ranges>
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/undo_selection.hpp"
#include "client/undo/restorer.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

using Clock = std::chrono::steady_clock;

/// Tells of an undo that takes long, and ends it between two steps when a signal asks for that.
class Progress {
 public:
  void operator()(std::size_t done, std::size_t known) {
    constexpr std::size_t between_looks = 16;
    if (done % between_looks != 0) return;
    if (!signals_.take().empty()) throw std::runtime_error("interrupted; the same command goes on from here");
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::seconds(2);
    tell("Undoing: " + std::to_string(100 * done / known) + " % of " + counted(known / 2, "path"));
  }

 private:
  SignalPipe signals_{SIGINT, SIGTERM, SIGHUP};
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
};

std::string from_here(const std::string& path) {
  static const std::string here = current_directory();
  return here != "/" && path != here && is_within(path, here) ? path.substr(here.size() + 1) : path;
}

void print_changes(const Fields& listing) {
  std::vector<std::vector<std::string>> rows;
  for (const Fields& change : listing.objects("changes")) {
    std::string text = from_here(change.text("path")) + (change.text("type") == "directory" ? "/" : "");
    if (change.has("from")) text += " (from " + from_here(change.text("from")) + ")";
    if (change.has("mode")) text += " (mode " + change.text("mode") + ")";
    rows.push_back(
        {change.text("change"), text + (change.flag("kept") ? "" : " (not kept)") +
                                    (change.flag("runsLater") ? " (runs at a build, commit or push)" : "")});
  }
  rows.empty() ? print_line("Nothing was changed, temporary directories and caches aside.")
               : print_table(rows, {.state = 0});
  for (const Fields& change : listing.objects("changes")) {
    if (change.has("diff") && !change.bytes("diff").empty()) print_diff(change.bytes("diff"));
  }
  for (const std::string& gap : listing.texts("gaps")) tell(gap);
}

void print_undone(const Fields& report) {
  const bool dry = report.flag("dryRun");
  std::vector<std::vector<std::string>> rows;
  for (const std::string& path : report.texts("restored"))
    rows.push_back({dry ? "would restore" : "restored", from_here(path)});
  for (const std::string& path : report.texts("removed"))
    rows.push_back({dry ? "would remove" : "removed", from_here(path)});
  const std::vector<Fields> left = report.objects("left");
  for (const Fields& one : left)
    rows.push_back({dry ? "would leave" : "left", from_here(one.text("path")) + ": " + one.text("reason")});
  rows.empty() ? print_line("There is nothing to undo.") : print_table(rows, {.state = 0});
  for (const std::string& gap : report.texts("gaps")) tell(gap);
  if (!left.empty())
    tell(counted(left.size(), "path") + " left. With --force, undo also overwrites what has changed since.");
}

/// Each journal stays open, for its lock.
UndoSelection select(const Arguments& arguments) {
  raise_descriptor_limit();
  return UndoSelection(arguments);
}

void check_ready(const UndoSelection& selection) {
  const UndoOptions& options = selection.options;
  bool touched = options.paths.empty();
  for (const Journal& journal : selection.journals) {
    touched = touched || std::ranges::any_of(journal.paths(),
                                             [&](const auto& entry) { return options.selects(entry.first); });
    if (!journal.is_in_use() || options.force || options.dry_run) continue;
    const std::string& run = journal.header().run;
    throw RpcError(Fault::busy,
                   std::string(run)
                       .append(" still has a process, or is being undone; end it with: sbxctl kill ")
                       .append(run));
  }
  if (!touched) throw UsageError("nothing was changed at " + printable(options.paths.front(), 400));
}

}  // namespace

int show_changes(const Arguments& arguments) {
  present(arguments, select(arguments).listing(arguments.has("--diff")), print_changes);
  return 0;
}

int undo(const Arguments& arguments) {
  UndoSelection selection = select(arguments);
  check_ready(selection);
  Progress progress;
  Restorer restorer(selection.options, std::ref(progress));
  for (Journal& journal : std::views::reverse(selection.journals)) restorer.undo(journal);
  std::vector<std::string> restored;
  std::vector<std::string> removed;
  json::array left;
  for (const auto& [path, outcome] : restorer.outcomes()) {
    if (!outcome.obstacle.empty()) {
      left.push_back({{"path", encode_bytes(path)}, {"reason", encode_bytes(outcome.obstacle)}});
    } else if (outcome.restored.type != FileType::absent) {
      restored.push_back(path);
    } else if (outcome.found.type != FileType::absent) {
      removed.push_back(path);
    }
  }
  const bool is_whole = left.empty() && (selection.gaps.empty() || !selection.options.paths.empty());
  present(arguments,
          {{"runs", selection.runs()},
           {"dryRun", selection.options.dry_run},
           {"restored", encode_bytes(restored)},
           {"removed", encode_bytes(removed)},
           {"left", std::move(left)},
           {"gaps", encode_bytes(selection.gaps)}},
          print_undone);
  return is_whole ? 0 : exit_no;
}

}  // namespace sbx::ctl
