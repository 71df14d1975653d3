#pragma once

#include <set>

#include "policy/lists.hpp"
#include "policy/load/policy.hpp"
#include "policy/protection/harm.hpp"
#include "protocol/messages/reason_words.hpp"
#include "tests/unit/support/fake_disk.hpp"
#include "tests/unit/support/rights.hpp"

namespace sbx {

struct FakeProvenance final : Provenance {
  [[nodiscard]] bool is_made(const std::string& path) const override { return made.contains(path); }
  [[nodiscard]] bool is_linked_to(const std::string& path) const override {
    return !linked.empty() && is_within(path, linked);
  }

  std::set<std::string> made;
  std::string linked;
};

/// The user `u` with the workspace `~/app`, on a disk in memory.
struct FakeAccount {
  FakeAccount() {
    disk.add_directory("/home/u/app");
    disk.add_directory("/home/u/Library");
    setting.workspace = "/home/u/app";
    setting.homes = {"/home/u"};
    setting.temporary_directory = "/tmp/sbx-1-mine";
    setting.other_temporary_directories = "/tmp/sbx-1-*";
    setting.broker_secrets = {"/home/u/.config/sbx"};
    setting.broker_files = {"/home/u/app/build/sbxd"};
  }

  /// The default profile under the user's policy and that of `--policy`.
  Policy resolve(std::string_view user = "{}", std::string_view option = "{}") {
    setting.git = find_git_layout(disk, setting.workspace);
    setting.survey = survey_project(disk, setting.workspace, setting.homes.front());
    return resolve_policy(std::nullopt,
                          {parse_document(user, "user.json", Layer::user),
                           parse_document(option, "option.json", Layer::option)},
                          setting, disk);
  }

  /// The same, where the user's policy has only these members of `filesystem`.
  Policy with(const std::string& members) { return resolve(R"({"filesystem": {)" + members + "}}"); }

  /// What the gate would protect at a path, which may be given from the workspace.
  [[nodiscard]] std::optional<ProtectedPath> protection_of(const Policy& policy,
                                                           const std::string& path) const {
    const ProtectedNames names(policy.protection);
    return Protector(names, policy.files, disk, provenance).find(absolute_path(setting.workspace, path));
  }

  /// As `sbx::rights`, with what the gate protects besides.
  [[nodiscard]] std::string rights_under(const Policy& policy, const std::string& path) const {
    return protection_of(policy, path) ? "r--" : rights(policy.files, path);
  }

  /// The same policy as a back end without a gate gets it.
  [[nodiscard]] Policy without_gate(Policy policy) const {
    std::vector<FileRule> rules = policy.files.list();
    append(rules, rules_without_gate(disk, policy.protection, setting.survey));
    policy.files = FileRules(std::move(rules));
    return policy;
  }

  /// Why that file may not change so; "none" if it may.
  [[nodiscard]] std::string harm_of(const Policy& policy, const std::string& path, std::string_view before,
                                    std::string_view after, std::string_view program = "") const {
    const ProtectedNames names(policy.protection);
    const auto harm = harm_in({absolute_path(setting.workspace, path),
                               protection_of(policy, path).value(),
                               {Version::Type::file, std::string(before)},
                               {Version::Type::file, std::string(after)},
                               program},
                              Protector(names, policy.files, disk, provenance), policy.network);
    return harm ? in_words("", harm->cause) : "none";
  }

  FakeDisk disk;
  FakeProvenance provenance;
  Setting setting;
};

}  // namespace sbx
