#include "policy/reviewer_files.hpp"

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/rule_path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

std::string expanded(const std::string& word, Policy& policy, const Setting& setting) {
  const ExpandedPath path = expand_path(escape_wildcards(word), {setting.workspace, setting.homes.front(),
                                                                 &setting.environment, &policy.inputs});
  return path.unset_variable.empty() ? unescape_wildcards(path.pattern) : "";
}

std::string find_program(const std::string& word, Policy& policy, const Setting& setting, const Disk& disk) {
  if (word.find('/') != std::string::npos) {
    if (std::string path = expanded(word, policy, setting); disk.exists(path)) return path;
  } else {
    for (const std::string& directory :
         split(variable(setting.environment, "PATH") + ":/usr/bin:/bin", ':')) {
      if (directory.starts_with('/') && disk.exists(child_path(directory, word)))
        return child_path(directory, word);
    }
  }
  throw PolicyError("approvals.reviewer: there is no program " + printable(word) +
                    "; give its absolute path");
}

std::vector<FileRule> lock(const std::string& file, const Policy& policy, const Disk& disk) {
  std::vector<FileRule> rules = resolve_denial(disk, {escape_wildcards(file), Effect::deny, Access::write,
                                                      Rank::locked, Layer::profile, "the reviewer"});
  for (const FileRule& rule : rules) {
    if (!policy.files.decide(unescape_wildcards(rule.pattern), Access::write).allowed) continue;
    throw PolicyError("approvals.reviewer: commands could rewrite " + printable(file) +
                      ", and so approve themselves; move it where they cannot write, as ~/.local/bin");
  }
  return rules;
}

}  // namespace

void secure_reviewer(Policy& policy, const Setting& setting, const Disk& disk) {
  if (!policy.approvals.reviewer || policy.approvals.reviewer->empty()) return;
  std::vector<std::string>& words = *policy.approvals.reviewer;
  words.front() = find_program(words.front(), policy, setting, disk);
  std::vector<FileRule> rules = policy.files.list();
  for (std::string& word : words) {
    // An argument may be the script that an interpreter runs, now or once a command has made it.
    const bool is_path = word.starts_with('/') || word.starts_with("~/") || word.starts_with("./") ||
                         word.starts_with("../") ||
                         (word.starts_with('$') && word.find(' ') == std::string::npos);
    const std::string file = &word == words.data() ? word : expanded(word, policy, setting);
    // A bare word is never made a path, but one that names a writable file was surely meant as one.
    if (!is_path && !word.starts_with('-') && disk.exists(file) && !disk.is_directory(file))
      lock(file, policy, disk);
    if (!is_path || file.empty()) continue;
    if (!word.starts_with('/')) word = file;
    const std::vector<FileRule> locks = lock(file, policy, disk);
    if (!disk.is_directory(file)) append(rules, locks);
  }
  policy.files = FileRules(std::move(rules));
}

Environment reviewer_environment(Environment environment, const Policy& policy, const Disk& disk) {
  const auto is_writable = [&](const std::string& path) {
    if (!path.starts_with('/')) return false;
    LinkChain chain = follow_links(disk, path);
    chain.links.push_back(chain.target);
    return std::ranges::any_of(chain.links, [&](const std::string& step) {
      return policy.files.decide(step, Access::write).allowed;
    });
  };
  std::vector<std::string> path = split(variable(environment, "PATH") + ":/usr/bin:/bin", ':');
  std::erase_if(path, [&](const std::string& directory) {
    return !directory.starts_with('/') || is_writable(directory);
  });
  std::erase_if(environment, [&](const auto& entry) {
    constexpr std::array steering{"LD_",   "DYLD_", "PYTHON",    "NODE_", "PERL",     "RUBY",
                                  "BASH_", "LUA_",  "JAVA_TOOL", "_JAVA", "CLASSPATH"};
    return std::ranges::any_of(steering,
                               [&](const char* prefix) { return entry.first.starts_with(prefix); }) ||
           (entry.first != "HOME" && std::ranges::any_of(split(entry.second, ':'), is_writable));
  });
  environment["PATH"] = join(path, ":");
  environment["PYTHONNOUSERSITE"] = "1";
  return environment;
}

}  // namespace sbx
