#include "policy/protection/git_harm.hpp"

#include <algorithm>
#include <array>

#include "policy/catalogue/catalogue.hpp"
#include "policy/git/git_address.hpp"
#include "policy/git/git_config.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

using Settings = std::vector<GitSetting>;

/// Their value is a URL, or a remote's name, which git takes for a path if there is no such remote.
bool is_address(const GitSetting& setting) {
  return contains(std::array{"remote.*.url", "remote.*.pushurl", "submodule.*.url", "branch.*.remote",
                             "branch.*.pushremote", "remote.pushdefault", "extensions.partialclone"},
                  setting.name());
}

bool has_harmless_key(const GitSetting& setting) {
  const std::string exact = setting.section + "." + setting.subsection.value_or("") + "." + setting.key;
  const auto is_listed = [&](const std::string& key) {
    return contains(catalogue().git_keys, key) ||
           contains(catalogue().git_keys, key + "=" + setting.value.value_or(""));
  };
  // The old form `[section.subsection]` could spell another key's name.
  return !contains(setting.section, '.') && (is_listed(setting.name()) || is_listed(exact));
}

class ConfigJudge {
 public:
  ConfigJudge(const ProposedChange& change, const Protector& protector, const NetworkRules& network,
              const Settings& before)
      : directory_(change.found.holder), protector_(protector), network_(network), known_(before) {
    if (const auto own = git_directory_of(protector.disk(), protector.protection().workspace)) {
      append(known_, skim_git_config(git_file_text(protector.disk(),
                                                   common_directory_of(protector.disk(), *own) + "/config")));
    }
    std::erase_if(known_, [](const GitSetting& setting) { return !is_address(setting); });
  }

  [[nodiscard]] std::optional<Harm> harm_in_address(const GitSetting& setting) const {
    const auto address = GitAddress::parse(setting.value.value_or(""));
    if (!address) return Harm{{Reason::odd_address, setting.name()}};
    if (!address->host) {
      if (is_safe_path(address->path)) return std::nullopt;
      return Harm{{Reason::writable_remote, setting.name()}};
    }
    const auto& [host, port] = *address->host;
    // A server of the command's own is sent data, and runs nothing outside. A login to this machine would.
    if ((host.is_local() && !address->is_ssh) || is_a_remotes(host) ||
        network_.decide({host, port}).allowed || network_.decide({host, 443}).allowed)
      return std::nullopt;
    return Harm{{Reason::unknown_remote}, address->host};
  }

  /// A submodule's configuration names its work tree, which must lie in the superproject's.
  [[nodiscard]] bool is_submodule_tree(const GitSetting& setting) const {
    const std::size_t top = directory_.find("/.git/");
    if (setting.name() != "core.worktree" || top == std::string::npos) return false;
    const LinkChain tree =
        follow_links(protector_.disk(), absolute_path(directory_, setting.value.value_or("")));
    // The user's git would write its files there unjudged, so that may be no protected place.
    const bool is_inside = is_within(parent_path(tree.target), directory_.substr(0, top)) ||
                           is_within(parent_path(tree.target), protector_.protection().workspace);
    return tree.links.empty() && is_inside &&
           protector_.rules().decide(tree.target, Access::remove).allowed &&
           !Protector(protector_).find(tree.target) && !is_git_directory(protector_.disk(), tree.target) &&
           tree.target.find("/.git/") == std::string::npos;
  }

 private:
  [[nodiscard]] bool is_a_remotes(const Host& host) const {
    return std::ranges::any_of(known_, [&](const GitSetting& setting) {
      const auto address = GitAddress::parse(setting.value.value_or(""));
      return address && address->host && address->host->host == host;
    });
  }

  [[nodiscard]] bool is_safe_path(const std::string& path) const {
    const Disk& disk = protector_.disk();
    if (path.starts_with('~') && !path.starts_with("~/")) return false;
    const std::string base = base_name(directory_) == ".git" ? parent_path(directory_) : directory_;
    const LinkChain chain =
        follow_links(disk, path.starts_with('~') ? protector_.protection().home + path.substr(1)
                                                 : absolute_path(base, path));
    const auto is_unsteady = [&](const std::string& step) {
      return protector_.is_scratch(step) || is_within(step, "/proc") || is_within(step, "/dev");
    };
    if (std::ranges::any_of(chain.links, is_unsteady)) return false;
    const std::string repository = git_directory_of(disk, chain.target).value_or(chain.target);
    return !is_unsteady(chain.target) ||
           (is_git_directory(disk, repository) && disk.exists(repository) &&
            !protector_.provenance().is_made(repository) && !protector_.is_free(repository));
  }

  const std::string& directory_;
  const Protector& protector_;
  const NetworkRules& network_;
  Settings known_;
};

bool installs_hooks(const GitSetting& setting) {
  return setting.name() == "core.hookspath" && contains(catalogue().hook_folders, setting.value.value_or(""));
}

}  // namespace

std::optional<Harm> harm_in_git_config(const ProposedChange& change, const Protector& protector,
                                       const NetworkRules& network) {
  auto before = parse_git_config(change.before.content);
  auto after = parse_git_config(change.after.content);
  if (!before || !after) return Harm{{Reason::unreadable_config}};
  const ConfigJudge judge(change, protector, network, *before);
  for (const GitSetting& setting : *after) {
    if (!is_address(setting)) continue;
    const bool is_old = std::ranges::any_of(
        *before, [&](const GitSetting& old) { return is_address(old) && old.value == setting.value; });
    if (auto harm = is_old ? std::nullopt : judge.harm_in_address(setting)) return harm;
  }
  for (Settings* settings : {&*before, &*after}) {
    std::erase_if(*settings, [&](const GitSetting& setting) {
      return has_harmless_key(setting) || (is_address(setting) && !contains(setting.section, '.')) ||
             judge.is_submodule_tree(setting);
    });
  }
  // The order counts too, because the last of two settings wins.
  const auto [gone, come] = std::ranges::mismatch(*before, *after);
  if (gone == before->end() && come == after->end()) return std::nullopt;
  const bool added = come != after->end() && (gone == before->end() || !contains(*before, *come));
  Harm harm{{Reason::risky_key, (added ? *come : *gone).name()}};
  const bool had_hooks = std::erase_if(*after, installs_hooks) != 0;
  std::erase_if(*before, [](const GitSetting& setting) { return setting.name() == "core.hookspath"; });
  harm.installs_hooks = had_hooks && before == after;
  return harm;
}

}  // namespace sbx
