#include <fcntl.h>

#include <boost/json/value.hpp>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
#include "platform/undo/undo_journal.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

struct HeldChange {
  HeldFile file;
  Version present;
  Version proposed;
  bool is_stale;  ///< The file has changed since, and applying this would lose that.
};

std::vector<HeldChange> held_changes(const std::string& folder) {
  std::vector<HeldChange> changes;
  for (const HeldFile& file : list_held(folder)) {
    HeldChange change{file, version_at(AT_FDCWD, file.path), version_at(AT_FDCWD, file.staged), false};
    change.is_stale = change.present != version_at(AT_FDCWD, file.staged + ".base");
    if (change.present != change.proposed) changes.push_back(std::move(change));
  }
  return changes;
}

/// Commands have shaped the tree, so no link is followed.
void apply(const HeldChange& change) {
  const std::string& path = change.file.path;
  const Fd folder = try_enter_without_links(parent_path(path));
  check(folder.get(), "cannot enter the folder of " + path);
  const std::string name(base_name(path));
  if (version_at(folder.get(), name) != change.present)
    throw std::runtime_error(path + " has just changed; review it again");
  FileStatus status{};
  ::lstat(change.file.staged.c_str(), &status);
  put_version(folder.get(), name, change.proposed, status.st_mode);
}

json::object listing_of(const std::vector<HeldChange>& changes) {
  json::array files;
  for (const HeldChange& change : changes) {
    files.push_back(
        {{"path", encode_bytes(change.file.path)},
         {"diff", encode_bytes(diff_of_versions(change.file.path, change.present, change.proposed))},
         {"changedSince", change.is_stale}});
  }
  return {{"files", std::move(files)}};
}

void print_held(const Fields& listing) {
  for (const Fields& file : listing.objects("files")) {
    print_diff(file.bytes("diff"));
    if (file.flag("changedSince")) tell(printable(file.text("path")) + " has changed since the run.");
  }
}

bool is_accepted(const Arguments& arguments, const std::vector<HeldChange>& changes, const std::string& run) {
  if (arguments.has("--yes") && std::ranges::any_of(changes, &HeldChange::is_stale))
    throw UsageError(
        "nothing was applied, because that would overwrite a later change; review it without --yes");
  if (arguments.has("--yes")) return true;
  if (!arguments.has("--json") && ::isatty(STDIN_FILENO) == 1) return confirms("Apply these changes?");
  tell("Nothing was applied. To apply these changes, run: sbxctl review " + run + " --yes");
  return false;
}

}  // namespace

int review_held(const Arguments& arguments) {
  const std::string run = arguments.values.at("run");
  if (arguments.has("--yes") && arguments.has("--discard"))
    throw UsageError("give --yes or --discard, not both");
  const std::string state = Fields(connect(Socket::admin).call("daemon.status")).text("stateDirectory");
  const std::string folder = held_folder(state, "r" + std::to_string(run_number(run).value_or(0)));
  if (list_held(folder).empty())
    throw UsageError("nothing is held of " + printable(run, 80) + "; a run's notice says if something is");
  const std::vector<HeldChange> changes = held_changes(folder);
  json::object listing = listing_of(changes);
  if (!arguments.has("--json")) print_held(Fields(listing));
  const bool applies =
      !arguments.has("--discard") && (changes.empty() || is_accepted(arguments, changes, run));
  if (applies) std::ranges::for_each(changes, apply);
  const bool is_done = applies || arguments.has("--discard");
  if (is_done) remove_tree(folder);
  listing["applied"] = applies;
  present(arguments, listing, [&](const Fields&) {
    if (is_done) print_line(applies ? "Applied " + counted(changes.size(), "change") + "." : "Discarded.");
  });
  return is_done ? 0 : exit_no;
}

}  // namespace sbx::ctl
