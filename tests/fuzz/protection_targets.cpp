#include "daemon/secrets/digest.hpp"
#include "daemon/staging/user_history.hpp"
#include "platform/terminal/screen_filter.hpp"
#include "policy/git/git_address.hpp"
#include "policy/git/git_config.hpp"
#include "policy/git/git_index.hpp"
#include "policy/git/git_refs.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx::fuzz {
namespace {

/// The input stands for a commit's text and for its tree.
void check_objects(const std::string& bytes) {
  std::map<std::string, UserHistory::Object> objects;
  const auto add = [&](const std::string& type, const std::string& text) {
    const std::string id = digest_of(Digest::sha1, type + " " + std::to_string(text.size()) + '\0' + text);
    return objects.emplace(id, UserHistory::Object{type, text}).first->first;
  };
  const std::string tip = add("commit", "tree " + add("tree", bytes) + "\n" + bytes);
  UserHistory history({{tip, true}}, [&](const std::string& id) {
    return objects.contains(id) ? std::optional(objects.at(id)) : std::nullopt;
  });
  expect(!history.holds("a/b", {Version::Type::file, bytes}), "no tree holds its own text");
}

}  // namespace

bool repositories(std::string_view input) {
  static FakeAccount account;
  static const Policy policy = account.resolve();
  const std::string text(input);
  const std::string harmful = text + "\n\n[core]\npager = x\n";
  expect(account.harm_of(policy, ".git/config", text, harmful) != "none",
         "no earlier text hides a harmful key");
  static_cast<void>(skim_git_config(text));
  for (const char* file : {".vscode/settings.json", "mise.toml", "sub/.git"})
    static_cast<void>(account.harm_of(policy, file, "", text));
  const auto address = GitAddress::parse(text);
  expect(!address || !text.starts_with("ext::"), "a helper is no address");
  const std::vector<std::string> ids = ids_in_ref_file(text);
  expect(std::ranges::all_of(ids, is_object_id), "only ids come from a ref");
  check_objects(text);
  const auto staged = staged_in_index(text);
  expect(!staged || staged->size() <= text.size(), "an index holds what is staged in it");
  return staged || address || !ids.empty() || parse_git_config(text);
}

bool screen(std::string_view input) {
  const std::string shown = ScreenFilter().pass(input);
  expect(ScreenFilter().pass(shown) == shown, "what is left holds nothing to drop");
  expect(shown.find("\x1b]52;") == std::string::npos, "the clipboard is out of reach");
  return true;
}

}  // namespace sbx::fuzz
