#include "policy/load/outside_programs.hpp"

#include "policy/files/rule_path.hpp"
#include "policy/files/script_line.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/search_path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

std::string expanded(const std::string& word, Policy& policy, const Setting& setting) {
  const ExpandedPath path = expand_path(escape_wildcards(word), {setting.workspace, setting.homes.front(),
                                                                 &setting.environment, &policy.inputs});
  return path.unset_variable.empty() ? unescape_wildcards(path.pattern) : "";
}

bool leads_through_writable(const std::string& path, const Policy& policy, const Disk& disk) {
  if (!path.starts_with('/')) return false;
  try {
    LinkChain chain = follow_links(disk, path);
    chain.links.push_back(chain.target);
    return std::ranges::any_of(chain.links, [&](const std::string& step) {
      return policy.files.decide(step, Access::write).allowed;
    });
  } catch (const PolicyError&) {
    // Where it leads cannot be seen.
    return true;
  }
}

class Securer {
 public:
  Securer(Policy& policy, const Setting& setting, const Disk& disk)
      : policy_(policy), setting_(setting), disk_(disk) {}

  void secure(std::vector<std::string>& words, const std::string& key, const std::string& origin) {
    if (words.empty()) return;
    words.front() = find_program(words.front(), key);
    if (const std::string interpreter = interpreter_of(words.front()); !interpreter.empty())
      append(locks_, locks_on(interpreter, key, origin));
    for (std::string& word : words) {
      // An argument may be the script that an interpreter runs, now or once a command has made it.
      const bool is_path = word.starts_with('/') || word.starts_with("~/") || word.starts_with("./") ||
                           word.starts_with("../") ||
                           (word.starts_with('$') && word.find(' ') == std::string::npos);
      const std::string file = &word == words.data() ? word : expanded(word, policy_, setting_);
      // A bare word is never made a path, but one that names a writable file was surely meant as one.
      if (!is_path && !word.starts_with('-') && disk_.exists(file) && !disk_.is_directory(file))
        static_cast<void>(locks_on(file, key, origin));
      if (!is_path || file.empty()) continue;
      if (!word.starts_with('/')) word = file;
      const std::vector<FileRule> locks = locks_on(file, key, origin);
      if (!disk_.is_directory(file)) append(locks_, locks);
    }
  }

  void finish() {
    if (locks_.empty()) return;
    std::vector<FileRule> rules = policy_.files.list();
    append(rules, locks_);
    policy_.files = FileRules(std::move(rules));
  }

 private:
  [[nodiscard]] std::string interpreter_of(const std::string& program) const {
    try {
      const std::string named = interpreter_named_by(disk_.read(program, script_line_bytes).value_or(""));
      return named.starts_with('/') ? tidy_path(named) : "";
    } catch (const PolicyError&) {
      // A program that may be run but not read is no script.
      return "";
    }
  }

  std::string find_program(const std::string& word, const std::string& key) {
    if (word.find('/') != std::string::npos) {
      if (std::string path = expanded(word, policy_, setting_); disk_.exists(path)) return path;
    } else {
      const std::string folders = variable(setting_.environment, "PATH") + ":/usr/bin:/bin";
      for (const std::string& place : places_on_path(folders, word)) {
        if (disk_.exists(place)) return place;
      }
    }
    throw PolicyError(key + ": there is no program " + printable(word) + "; give its absolute path");
  }

  [[nodiscard]] std::vector<FileRule> locks_on(const std::string& file, const std::string& key,
                                               const std::string& origin) const {
    std::vector<FileRule> rules = resolve_denial(
        disk_, {escape_wildcards(file), Effect::deny, Access::write, Rank::locked, Layer::profile, origin});
    for (const FileRule& rule : rules) {
      if (!policy_.files.decide(unescape_wildcards(rule.pattern), Access::write).allowed) continue;
      throw PolicyError(key + ": commands could rewrite " + printable(file) +
                        ", which runs outside the sandbox; move it where they cannot write, as ~/.local/bin");
    }
    return rules;
  }

  Policy& policy_;
  const Setting& setting_;
  const Disk& disk_;
  std::vector<FileRule> locks_;
};

}  // namespace

void secure_outside_programs(Policy& policy, const Setting& setting, const Disk& disk) {
  Securer securer(policy, setting, disk);
  if (auto& reviewer = policy.approvals.reviewer)
    securer.secure(*reviewer, "approvals.reviewer", "the reviewer");
  if (auto& guard = policy.commands.guard.program) securer.secure(*guard, "commands.guard", "the guard");
  for (auto& [name, action] : policy.commands.actions)
    securer.secure(action.run, "actions." + name, "the action " + name);
  securer.finish();
}

Environment without_foreign_code(Environment environment, const Policy& policy, const Disk& disk) {
  std::vector<std::string> path;
  for (const std::string& directory : split(variable(environment, "PATH") + ":/usr/bin:/bin", ':')) {
    if (directory.starts_with('/') && !contains(path, directory) &&
        !leads_through_writable(directory, policy, disk) &&
        policy.files.at(follow_links(disk, directory).target).leads_to(Effect::allow, Access::write) ==
            nullptr) {
      path.push_back(directory);
    }
  }
  std::erase_if(environment, [](const auto& entry) {
    constexpr std::array prefixes{"LD_",   "DYLD_", "PYTHON",    "NODE_", "PERL",     "RUBY",
                                  "BASH_", "LUA_",  "JAVA_TOOL", "_JAVA", "CLASSPATH"};
    constexpr std::array names{"ENV", "SHELLOPTS", "BASHOPTS", "PS4", "GCONV_PATH"};
    constexpr std::array harmless{"NODE_ENV", "PYTHONUNBUFFERED", "PYTHONUTF8"};
    return contains(names, entry.first) ||
           (!contains(harmless, entry.first) && std::ranges::any_of(prefixes, [&](const char* prefix) {
             return entry.first.starts_with(prefix);
           }));
  });
  environment["PATH"] = join(path, ":");
  return environment;
}

Environment outside_environment(Environment environment, const Policy& policy, const Disk& disk) {
  environment = without_foreign_code(std::move(environment), policy, disk);
  const auto is_writable = [&](const std::string& path) {
    return leads_through_writable(path, policy, disk);
  };
  std::erase_if(environment, [&](const auto& entry) {
    return entry.first != "HOME" && std::ranges::any_of(split(entry.second, ':'), is_writable);
  });
  environment["PYTHONNOUSERSITE"] = "1";
  return environment;
}

}  // namespace sbx
