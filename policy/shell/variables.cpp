#include "policy/shell/variables.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "policy/text.hpp"

namespace sbx {
namespace {

using Kind = Assignment::Kind;

constexpr std::string_view steering_names =
    "PATH ENV IFS SHELL SHELLOPTS PS0 PS1 PS2 PS4 PROMPT_COMMAND HOME ZDOTDIR XDG_CONFIG_HOME CDPATH "
    "EXECIGNORE GLOBIGNORE POSIXLY_CORRECT TEXTDOMAIN TEXTDOMAINDIR GCONV_PATH LOCPATH "
    "GIT_SSH GIT_SSH_COMMAND GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND GIT_TEMPLATE_DIR GIT_DIR "
    "GIT_COMMON_DIR GIT_ALLOW_PROTOCOL NODE_OPTIONS NODE_PATH PYTHONSTARTUP PYTHONHOME PYTHONBREAKPOINT "
    "PERL5OPT PERL5LIB PERL5DB PERLLIB RUBYOPT RUBYLIB JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS "
    "RUSTC RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER GOFLAGS MAKEFLAGS MAKEFILES GNUMAKEFLAGS TAR_OPTIONS "
    "LESSOPEN LESSCLOSE RIPGREP_CONFIG_PATH RSYNC_RSH npm_config_script_shell NPM_CONFIG_SCRIPT_SHELL "
    "npm_config_node_options NPM_CONFIG_NODE_OPTIONS";
constexpr std::array<std::string_view, 4> steering_prefixes{"LD_", "DYLD_", "BASH", "GIT_CONFIG"};
constexpr std::array<std::string_view, 5> program_suffixes{"PAGER", "EDITOR", "VISUAL", "BROWSER", "ASKPASS"};
/// Bash evaluates what is assigned to these.
constexpr std::string_view integer_names =
    "RANDOM SRANDOM SECONDS LINENO OPTIND HISTCMD MAILCHECK EPOCHSECONDS PPID UID EUID PIPESTATUS";
/// Bash itself puts text into these.
constexpr std::string_view shell_set_names =
    "_ REPLY OPTARG MAPFILE PWD OLDPWD DIRSTACK FUNCNAME COPROC GROUPS";

constexpr std::string_view unknown_arithmetic =
    "its arithmetic evaluates text that is not known before it runs";

bool changes_what_runs(const Assignment& assignment) {
  const std::string_view name = assignment.name;
  if (std::ranges::any_of(program_suffixes, [&](auto suffix) { return name.ends_with(suffix); })) {
    return assignment.kind != Kind::inert;
  }
  if (is_among(name, integer_names)) return assignment.kind != Kind::number;
  return is_among(name, steering_names) ||
         std::ranges::any_of(steering_prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

struct Use {
  bool has_text = false;
  bool is_array = false;
  bool has_value = false;
};

std::map<std::string_view, Use> uses_of(const Script& script) {
  std::map<std::string_view, Use> uses;
  for (const Assignment& assignment : script.assignments) {
    Use& use = uses[assignment.name];
    use.has_text = use.has_text || assignment.kind != Kind::number;
    use.is_array = use.is_array || assignment.kind == Kind::array;
    use.has_value = use.has_value || assignment.has_value;
  }
  return uses;
}

/// Notes the number or name from `at` to `end`. Says false if an expansion beside it makes it another.
bool note_operand(const Word& word, std::size_t at, std::size_t end, Script& script) {
  const std::string_view text = word.text;
  if (is_digit(text[at])) return true;
  const std::string name(text.substr(at, end - at));
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t\n", end), text.size()));
  const bool is_stepped = text.substr(0, at).ends_with("++") || text.substr(0, at).ends_with("--");
  if (rest.starts_with('=') && !rest.starts_with("==") && !is_stepped) {
    script.assignments.push_back({name, Kind::number, word.source, false});
  } else {
    script.evaluated.push_back({name, word.source});
  }
  return (at == 0 || text[at - 1] != gap) && (end == text.size() || text[end] != gap);
}

}  // namespace

Kind kind_of_value(const Word& word, std::size_t start) {
  if (word.is_array) return Kind::array;
  const std::string_view value = std::string_view(word.text).substr(start);
  if (value.empty() || is_among(value, "cat true :")) return Kind::inert;
  const auto fits = [](char letter) { return is_digit(letter) || letter == '-' || letter == gap; };
  const bool is_number = !word.is_opaque && word.variables.empty() && std::ranges::all_of(value, fits);
  return is_number ? Kind::number : Kind::text;
}

void note_assignment(std::string_view name, Kind kind, const Word& word, Script& script) {
  script.assignments.push_back({std::string(name), kind, word.source, word.has_value});
  if (word.has_value) script.value_holders.emplace(name);
}

bool note_name(const Word& word, Script& script) {
  if (name_length(word.text) == word.text.size()) return true;
  script.doubt(word, "it names a variable in a way that could run code");
  return false;
}

void note_target(const Word& word, Kind kind, Script& script) {
  if (note_name(word, script)) note_assignment(word.text, kind, word, script);
}

void note_arithmetic(const Word& word, Script& script) {
  const std::string& text = word.text;
  bool is_plain = !word.is_opaque && text.find_first_of("$`\\") == std::string::npos;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_name_letter(text[at])) continue;
    std::size_t end = at;
    while (end < text.size() && is_name_letter(text[end])) ++end;
    is_plain = note_operand(word, at, end, script) && is_plain;
    at = end;
  }
  for (const std::string& name : word.variables) script.evaluated.push_back({name, word.source});
  if (!is_plain) script.doubt(word, unknown_arithmetic);
}

void check_variables(Script& script) {
  const auto uses = uses_of(script);
  for (const Assignment& assignment : script.assignments) {
    const bool may_be_array = uses.at(assignment.name).is_array || is_among(assignment.name, shell_set_names);
    if (changes_what_runs(assignment)) {
      const std::string reason = "it sets " + printable(assignment.name, 60) + ", which changes what runs";
      script.doubt(assignment.source, script.keep(reason), assignment.has_value);
    } else if (assignment.kind == Kind::declared && may_be_array) {
      script.doubt(assignment.source, "it declares an array from text", assignment.has_value);
    }
  }
  for (const Mention& mention : script.evaluated) {
    const auto use = uses.find(mention.name);
    const bool is_set = use != uses.end();
    const bool is_counter = is_set && !use->second.has_text && !is_among(mention.name, shell_set_names);
    if (is_counter || is_among(mention.name, integer_names)) continue;
    script.doubt(mention.source, unknown_arithmetic, is_set && use->second.has_value);
  }
}

}  // namespace sbx
