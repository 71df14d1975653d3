#pragma once

#include <string>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

/// A workspace in which runs are made and undone.
struct Undoing {
  /// The text must succeed. Returns the run's id.
  std::string run(const std::string& text, const Words& options = {}) {
    const Finished ran = box.run("set -e\n" + text, options);
    CAPTURE(text, ran.err);
    REQUIRE(ran.status == 0);
    return ran.result["run"].text();
  }
  /// `sbxctl undo WORDS`, which must leave nothing.
  void undo(const Words& words) {
    const Finished undone = box.ctl(Words{"undo"} + words);
    CAPTURE(words, undone.out, undone.err);
    REQUIRE(undone.status == 0);
  }
  void redo(const Words& words) {
    const Finished redone = box.ctl(Words{"redo"} + words);
    CAPTURE(words, redone.out, redone.err);
    REQUIRE(redone.status == 0);
  }
  /// The undo must be refused for this reason, and change nothing.
  void check_refusal(const std::string& id, const std::string& reason) {
    const std::string before = tree();
    const Finished undone = box.ctl({"undo", id});
    CHECK(undone.status == 1);
    CHECK_THAT(undone.out + undone.err, mentions(reason) && mentions("Nothing was changed"));
    CHECK(tree() == before);
  }
  [[nodiscard]] int kilobytes_stored() { return std::stoi(box.bare("du -sk " + store).out); }
  /// Each as "change path", from the workspace on.
  Words changes(const Words& words) {
    Words found;
    for (const Json& one : administer(box, Words{"changes"} + words)["changes"].items())
      found.push_back(one["change"].text() + " " + one["path"].text().substr(box.workspace.size() + 1));
    return found;
  }
  /// Names, types, modes, and the files' times and contents.
  std::string tree() {
    const Finished shown = box.bare("random-tree show");
    REQUIRE(shown.err.empty());
    return shown.out;
  }
  [[nodiscard]] std::string text_of(const std::string& name) const {
    return read_file(box.workspace + "/" + name);
  }
  [[nodiscard]] bool has(const std::string& name) const { return exists(box.workspace + "/" + name); }
  [[nodiscard]] std::string journal_of(const std::string& id) const { return store + "/" + id + "/journal"; }

  Sandbox box;
  const std::string store = box.home + "/.local/state/sbx/undo";
};

}  // namespace sbx::test
