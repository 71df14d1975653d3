#include <cstdlib>
#include <ranges>

#include "policy/text.hpp"
#include "tests/system/undo/undo_fixture.hpp"

namespace sbx::test {
namespace {

/// SBX_UNDO_SEEDS asks for more than the quick set.
int seeds() {
  const char* const wanted = std::getenv("SBX_UNDO_SEEDS");
  return wanted != nullptr ? parse_number<int>(wanted).value_or(1) : 8;
}

struct RandomTrees : Undoing {
  void plant(int seed) {
    box.directory = box.workspace;
    box.prepare("chmod -R u+rwx plot || true; rm -rf plot; mkdir plot; cd plot; random-tree make " +
                std::to_string(seed));
    box.directory = box.workspace + "/plot";
  }
  std::string change(int seed, int round) {
    return run("random-tree change " + std::to_string(seed) + "-" + std::to_string(round), session);
  }
  void check_tree(const std::string& expected) {
    const Words wanted = split(expected, '\n');
    const Words found = split(tree(), '\n');
    Words differences;
    for (const std::string& line : wanted) {
      if (std::ranges::count(found, line) == 0) differences.push_back("- " + line);
    }
    for (const std::string& line : found) {
      if (std::ranges::count(wanted, line) == 0) differences.push_back("+ " + line);
    }
    CAPTURE(differences);
    CHECK(differences.empty());
  }

  Words session = open_session(box, "app");
};

TEST_CASE_METHOD(RandomTrees, "undo of random changes finds the tree as it was, and as a dry run said") {
  for (int seed = 1; seed <= seeds(); ++seed) {
    CAPTURE(seed);
    plant(seed);
    const std::string before = tree();
    const std::string id = change(seed, 0);
    const std::string after = tree();
    const Json foretold = box.ctl({"undo", id, "--dry-run", "--json"}).json();
    // A dry run cannot compare the files in a closed directory.
    const bool sees_all = box.bare("find -type d -perm 0 -prune").out.empty();
    const Json done = box.ctl({"undo", id, "--json"}).json();
    for (const char* key : {"removed", "left"}) CHECK(foretold[key].dump() == done[key].dump());
    if (sees_all) CHECK(foretold["restored"].dump() == done["restored"].dump());
    CHECK(done["left"].dump() + done["gaps"].dump() == "[][]");
    check_tree(before);
    CHECK(box.ctl({"undo", id}).out == "There is nothing to undo.\n");
    redo({id});
    check_tree(after);
    undo({id});
    check_tree(before);
  }
}

TEST_CASE_METHOD(RandomTrees, "undo of several random runs at once finds the tree as it was") {
  for (int seed = 1001; seed <= 1000 + seeds(); ++seed) {
    CAPTURE(seed);
    plant(seed);
    const std::string before = tree();
    const std::string first = change(seed, 0);
    for (const int round : {1, 2}) change(seed, round);
    const std::string after = tree();
    const Json done = box.ctl(Words{"undo", "--json", "--since", first} + session).json();
    CHECK(done["left"].dump() + done["gaps"].dump() == "[][]");
    check_tree(before);
    redo(Words{"--since", first} + session);
    check_tree(after);
  }
}

TEST_CASE_METHOD(RandomTrees, "undo of one random run after another finds each earlier tree") {
  for (int seed = 2001; seed <= 2000 + seeds(); ++seed) {
    CAPTURE(seed);
    plant(seed);
    std::vector<std::pair<std::string, std::string>> history;
    for (const int round : {0, 1, 2}) {
      std::string before = tree();
      history.emplace_back(change(seed, round), std::move(before));
    }
    for (const auto& [id, before] : std::views::reverse(history)) {
      const Json done = box.ctl({"undo", id, "--json"}).json();
      CHECK(done["left"].dump() + done["gaps"].dump() == "[][]");
      check_tree(before);
    }
  }
}

TEST_CASE("no mix of runs, edits, undos, redos and kills loses a content, even on a small disk",
          "[promise-9]") {
  Sandbox box;
  if (box.bare("unshare -Ucm true").status != 0) return skip("no user namespace for a small disk");
  int removed_by_undo = 0;
  for (int seed = 1; seed <= seeds() / 2; ++seed) {
    const Finished trial = box.bare("unshare -Ucm --keep-caps undo-trial " + std::to_string(seed) + " 50");
    CAPTURE(seed, trial.err);
    REQUIRE(trial.status == 0);
    removed_by_undo += std::stoi(trial.out);
  }
  CHECK(removed_by_undo > 0);
}

}  // namespace
}  // namespace sbx::test
