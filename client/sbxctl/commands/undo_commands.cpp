#include <unistd.h>
#include <algorithm>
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
  for (const Fields& fold : listing.objects("folded"))
    rows.push_back({"changed", from_here(fold.text("path")) + "/ (" + fold.text("summary") + ")"});
  for (const Fields& change : listing.objects("changes")) {
    if (change.has("folded")) continue;
    std::string text = from_here(change.text("path")) + (change.text("type") == "directory" ? "/" : "");
    if (change.has("from")) text += " (from " + from_here(change.text("from")) + ")";
    if (change.has("mode")) text += " (mode " + change.text("mode") + ")";
    rows.push_back(
        {change.text("change"), text + (change.flag("kept") ? "" : " (not kept)") +
                                    (change.flag("runsLater") ? " (runs at a build, commit or push)" : "")});
  }
  rows.empty() ? print_line("Nothing was changed, apart from temporary files.")
               : print_table(rows, {.state = 0});
  for (const Fields& change : listing.objects("changes")) {
    if (change.has("diff") && !change.bytes("diff").empty()) print_diff(change.bytes("diff"));
  }
  for (const std::string& gap : listing.texts("gaps")) tell(gap);
}

void print_undone(const Fields& report, const std::string& verb) {
  constexpr std::size_t most_listed = 40;
  const bool dry = report.flag("dryRun");
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, future] : {std::pair{"restored", "would restore"}, {"removed", "would remove"}}) {
    const std::vector<std::string> paths = report.texts(key);
    for (const std::string& path : paths | std::views::take(dry ? paths.size() : most_listed))
      rows.push_back({dry ? future : key, from_here(path)});
    if (!dry && paths.size() > most_listed)
      rows.push_back({key, counted(paths.size() - most_listed, "more path")});
  }
  const std::vector<Fields> left = report.objects("left");
  for (const Fields& one : left)
    rows.push_back({dry ? "would leave" : "left", from_here(one.text("path")) + ": " + one.text("reason")});
  if (!rows.empty()) print_table(rows, {.state = 0});
  for (const std::string& gap : report.texts("gaps")) tell(gap);
  if (report.flag("refused")) {
    tell(std::string(dry ? "Nothing would be" : "Nothing was") +
         " changed, since not all can be put back. Name the paths to " + verb +
         ", or add --force. What that overwrites is kept too.");
  } else if (rows.empty()) {
    print_line("There is nothing to " + verb + ".");
  } else if (!left.empty()) {
    tell(counted(left.size(), "path") + " left. With --force, " + verb +
         " also overwrites what has changed since.");
  }
}

/// Each journal stays open, for its lock.
UndoSelection select(const Arguments& arguments, Direction direction) {
  raise_descriptor_limit();
  return {arguments, direction};
}

bool is_tree(const Journal& journal, const Change& change) {
  return change.before.type == FileType::directory && !journal.holders(change.before.object).empty();
}

void check_ready(const UndoSelection& selection) {
  const UndoOptions& options = selection.options;
  bool touched = options.paths.empty();
  for (const Journal& journal : selection.journals) {
    touched = touched || std::ranges::any_of(journal.paths(), [&](const auto& entry) {
                return options.selects(entry.first) || is_tree(journal, entry.second);
              });
    if (!journal.is_in_use() || options.force || options.dry_run) continue;
    const std::string& run =
        journal.header().part_of.empty() ? journal.header().run : journal.header().part_of;
    throw RpcError(Fault::busy,
                   std::string(run)
                       .append(" still has a process, or is being undone; end it with: sbxctl kill ")
                       .append(run));
  }
  if (!touched && !selection.journals.empty())
    throw UsageError("nothing was changed at " + printable(options.paths.front(), 400));
}

json::object report_on(const UndoSelection& selection,
                       const std::map<std::string, Restorer::Outcome>& outcomes, bool is_refused) {
  std::vector<std::string> restored;
  std::vector<std::string> removed;
  json::array left;
  for (const auto& [path, outcome] : outcomes) {
    if (!outcome.obstacle.empty()) {
      left.push_back({{"path", encode_bytes(path)}, {"reason", encode_bytes(outcome.obstacle)}});
    } else if (!is_refused &&
               (outcome.restored.type != FileType::absent || outcome.found.type != FileType::absent)) {
      (outcome.restored.type != FileType::absent ? restored : removed).push_back(path);
    }
  }
  return {{"runs", selection.runs()},
          {"dryRun", selection.options.dry_run},
          {"refused", is_refused},
          {"restored", encode_bytes(restored)},
          {"removed", encode_bytes(removed)},
          {"left", std::move(left)},
          {"gaps", encode_bytes(selection.gaps)}};
}

int take_back(const Arguments& arguments, Direction direction) {
  UndoSelection selection = select(arguments, direction);
  check_ready(selection);
  const UndoOptions& options = selection.options;
  const auto is_whole = [&](const auto& outcomes) {
    return (selection.gaps.empty() || !options.paths.empty()) &&
           std::ranges::all_of(outcomes, [](const auto& entry) { return entry.second.obstacle.empty(); });
  };
  const bool must_be_whole = options.paths.empty() && !options.force;
  std::map<std::string, Restorer::Outcome> outcomes;
  if (must_be_whole || options.dry_run) outcomes = selection.foresee();
  const bool is_refused = must_be_whole && !is_whole(outcomes);
  if (!is_refused && !options.dry_run) {
    Progress progress;
    Restorer restorer(options, selection.stamps, std::ref(progress));
    for (Journal& journal : selection.journals) restorer.undo(journal);
    outcomes = restorer.outcomes();
  }
  present(arguments, report_on(selection, outcomes, is_refused), [&](const Fields& report) {
    print_undone(report, direction == Direction::undo ? "undo" : "redo");
  });
  return is_whole(outcomes) ? 0 : exit_no;
}

}  // namespace

int show_changes(const Arguments& arguments) {
  present(arguments, select(arguments, Direction::undo).listing(arguments.has("--diff")), print_changes);
  return 0;
}

int undo(const Arguments& arguments) { return take_back(arguments, Direction::undo); }

int redo(const Arguments& arguments) { return take_back(arguments, Direction::redo); }

}  // namespace sbx::ctl
