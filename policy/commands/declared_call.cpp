#include "policy/commands/declared_call.hpp"

#include <algorithm>
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view files = "files";

const DeclaredCommand& find_declared(const CommandRules& rules, const std::string& name) {
  if (const auto found = rules.declared.find(name); found != rules.declared.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(rules.declared.size());
  for (const auto& [known, command] : rules.declared) names.push_back(known);
  throw CallError("no command \"" + printable(name, 80) + "\" is declared; " +
                  (names.empty() ? "the policy declares none" : "there are: " + join(names, ", ")));
}

void check_values(const DeclaredCall& call, const DeclaredCommand& command) {
  const auto fail = [&](const std::string& name, const char* problem) {
    throw CallError("the value \"" + printable(name, 80) + "\" " + problem +
                    "; use: " + usage_of(call.name, command));
  };
  for (const auto& [name, words] : call.values) {
    if (!contains(command.run.names(), name)) fail(name, "is unknown");
    if (words.size() > 1 && name != files) fail(name, "is given more than once");
  }
  for (const std::string& name : command.run.names()) {
    if (!call.values.contains(name) || call.values.at(name).empty()) fail(name, "is missing");
  }
}

/// The word for a path, as seen from where the command runs.
std::string file_word(const std::string& given, const std::string& workspace, const std::string& directory,
                      bool moves, const Disk& disk) {
  const std::string path = absolute_path(directory, given);
  bool inside = false;
  try {
    inside = !given.empty() && is_within(follow_links(disk, path).target, workspace);
  } catch (const PolicyError& error) {
    throw CallError(std::string("files: ") + error.what());
  }
  if (!inside)
    throw CallError("files: \"" + printable(given, 400) + "\" is no path inside the workspace " +
                    printable(workspace));
  if (moves) return tidy_path(path);
  // Programs take a word that starts with one of these for an option, or for a file of options.
  return contains(std::string_view("-+@"), given.front()) ? "./" + given : given;
}

}  // namespace

FilledCommand fill_declared(const CommandRules& rules, const DeclaredCall& call, const std::string& workspace,
                            const std::string& directory, const Disk& disk) {
  const DeclaredCommand& command = find_declared(rules, call.name);
  check_values(call, command);
  std::string place = command.directory;
  // Outside the sandbox, the caller does not choose whose configuration the program finds.
  if (place.empty()) place = command.unsandboxed == Leaving::never ? directory : workspace;
  if (is_within(command.directory, workspace) && !is_within(follow_links(disk, place).target, workspace))
    throw CallError("its directory " + printable(place) + " leads out of the workspace; remove the link");
  TemplateValues values = call.values;
  if (const auto paths = values.find(std::string(files)); paths != values.end()) {
    for (std::string& path : paths->second)
      path = file_word(path, workspace, directory, place != directory, disk);
  }
  std::string text = command.run.fill(values);
  return {std::move(text), std::move(place), std::move(values)};
}

std::string usage_of(const std::string& name, const DeclaredCommand& command) {
  std::string usage = "--declared " + name;
  for (const std::string& value : command.run.names())
    usage += " --value " + value + (value == files ? "=PATH (once for each path)" : "=TEXT");
  return usage;
}

std::vector<std::string> declared_like(const CommandRules& rules, const std::string& simple_command) {
  std::vector<std::string> names;
  std::size_t best = 1;
  for (const auto& [name, command] : rules.declared) {
    const std::size_t likeness = command.run.likeness(simple_command);
    if (likeness < best) continue;
    TemplateValues sample;
    for (const std::string& value : command.run.names()) sample[value] = {value};
    if (rules.judge(command.run.fill(sample), true).deciding.clearance == Clearance::deny) continue;
    if (likeness > best) names.clear();
    best = likeness;
    names.push_back(name);
  }
  return names;
}

}  // namespace sbx
