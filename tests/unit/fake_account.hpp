#pragma once

#include "policy/load/policy.hpp"
#include "tests/unit/fake_disk.hpp"
#include "tests/unit/rights.hpp"

namespace sbx {

/// The user `u` with the workspace `~/app`, on a disk in memory.
struct FakeAccount {
  FakeAccount() {
    disk.add_directory("/home/u/app");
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
    return resolve_policy(std::nullopt,
                          {parse_document(user, "user.json", Layer::user),
                           parse_document(option, "option.json", Layer::option)},
                          setting, disk);
  }

  /// The same, where the user's policy has only these members of `filesystem`.
  Policy with(const std::string& members) { return resolve(R"({"filesystem": {)" + members + "}}"); }

  FakeDisk disk;
  Setting setting;
};

}  // namespace sbx
