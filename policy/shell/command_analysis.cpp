#include "policy/shell/command_analysis.hpp"

#include <algorithm>

#include "policy/shell/builtins.hpp"
#include "policy/shell/find_actions.hpp"
#include "policy/shell/shell_reader.hpp"
#include "policy/shell/variables.hpp"

namespace sbx {
namespace {

using Role = Part::Role;

constexpr std::string_view shells = "bash sh dash";
constexpr std::string_view other_shells = "zsh ksh ash mksh";
constexpr std::string_view unclear_option =
    "it has an option that sbx does not know, so its program is not known";

void doubt(Part& part, std::string_view reason, bool has_value) {
  if (part.doubt.empty()) part.doubt = reason;
  part.has_value = part.has_value || has_value;
}

bool is_system_program(std::string_view path) {
  const std::string_view folder = path.substr(0, path.size() - program_name(path).size());
  return folder.empty() || folder == "/bin/" || folder == "/usr/bin/";
}

void make_transparent(Part& part) {
  if (part.role == Role::program && is_system_program(part.words.front().text)) part.role = Role::wrapper;
}

/// The code that `eval` and `watch` make of their arguments.
Word joined(Words words) {
  Word code;
  for (const Word& word : words) {
    code.text.append(word.text) += ' ';
    code.has_value = code.has_value || word.has_value;
  }
  return code;
}

std::size_t size_of(Words words) {
  std::size_t size = 0;
  for (const Word& word : words) size += word.text.size() + 1;
  return size;
}

std::vector<Word> xargs_command(const WrapperCall& call, Part& part) {
  std::vector<Word> words(call.command.begin(), call.command.end());
  const Word* token = nullptr;
  bool appends = true;
  for (const WrapperOption& option : call.options) {
    if (option.name == "-I") token = &option.value;
    // A later count of words or lines cancels -I in some releases.
    if (is_among(option.name, "-I -L -n --max-args")) appends = option.name != "-I";
  }
  if (token != nullptr && (!token->is_known() || token->text.empty() || token->text.size() > 64)) {
    doubt(part, unclear_option, token->has_value);
  } else if (token != nullptr) {
    for (Word& word : words) replace_with_gaps(word, token->text);
  }
  if (appends) {
    words.emplace_back().add_opaque_gap();
    words.back().count = Word::Count::any;
  }
  return words;
}

void note_environment(const WrapperCall& call, Script& script) {
  for (const WrapperOption& option : call.options) {
    if (is_among(option.name, "-u --unset")) note_target(option.value, Assignment::Kind::inert, script);
  }
  for (const Word& word : call.assignments) {
    const std::size_t equals = word.text.find('=');
    note_assignment(word.text.substr(0, equals), kind_of_value(word, equals + 1), word, script);
  }
}

struct ShellCall {
  Words operands;
  bool has_code = false;
  bool reads_input = false;
  const Word* unclear = nullptr;
};

ShellCall read_shell_call(Words words) {
  ShellCall call;
  while (!words.empty() && (words[0].text.starts_with('-') || words[0].text.starts_with('+'))) {
    const Word& option = words[0];
    const std::string& text = option.text;
    words = words.subspan(1);
    if (text == "--" || text == "-") break;
    if (is_among(text, "--norc --noprofile --login --version --help")) continue;
    if (text.find_first_not_of("celuvxfnso", 1) != std::string::npos) call.unclear = &option;
    if (text.starts_with("--")) continue;
    call.has_code = call.has_code || text.find('c') != std::string::npos;
    call.reads_input = call.reads_input || text.find('s') != std::string::npos;
    for (auto names = std::ranges::count(text, 'o'); names > 0 && !words.empty(); --names) {
      if (!is_among(words[0].text, "pipefail errexit nounset xtrace noglob")) call.unclear = words.data();
      words = words.subspan(1);
    }
  }
  call.operands = words;
  return call;
}

/// A command that reads the shell's own input changes which of the text the shell sees.
bool takes_from_script(const SimpleCommand& command) {
  if (command.words.empty()) return false;
  const std::string_view name = program_name(command.words.front().text);
  return command.input ? name == "exec" : is_among(name, "read mapfile readarray head dd");
}

}  // namespace

CommandAnalysis::CommandAnalysis(std::string_view text, Source source) {
  script_.is_template = source == Source::declared_template;
  script_.admit(text);
  read_shell_text(text, script_, Dialect::bash);
  finish();
}

CommandAnalysis::CommandAnalysis(const std::vector<std::string>& arguments) {
  SimpleCommand& command = script_.commands.emplace_back();
  for (const std::string& argument : arguments) {
    script_.admit(argument);
    if (!command.words.empty()) script_.admit(" ");
    command.words.emplace_back().text = argument;
  }
  finish();
}

void CommandAnalysis::finish() {
  // Nested code is not filled in, whatever braces its quotes hid.
  script_.is_template = false;
  add_commands(0, Role::program);
  check_variables(script_);
  for (Part& part : parts_) {
    if (part.role == Role::function && script_.removed_names.contains(part.words.front().text)) {
      part.role = Role::program;
    }
  }
}

void CommandAnalysis::add_commands(std::size_t first, Role role) {
  // Nested code adds more commands, and sees to them itself.
  const std::size_t end = script_.commands.size();
  for (std::size_t i = first; i < end; ++i) {
    const SimpleCommand& command = script_.commands[i];
    if (command.words.empty()) continue;
    const std::size_t place = parts_.size();
    add_part(command.words, command.source, {command.input ? &*command.input : nullptr, role, true});
    if (command.calls_function && parts_[place].role == Role::program) parts_[place].role = Role::function;
  }
}

void CommandAnalysis::add_part(Words words, std::string_view source, Context context) {
  Part& part = parts_.emplace_back(Part{words, source, context.role});
  const Word& program = words.front();
  if (!program.is_known() || program.from_braces) doubt(part, unknown_program, program.has_value);
  if (!context.is_direct) {
    script_.count_command();
    script_.charge(size_of(words));
  }
  const std::string_view reason = check_builtin(words, context.is_direct, script_);
  if (!reason.empty()) doubt(part, reason, std::ranges::any_of(words, &Word::has_value));
  context.is_direct = false;
  see_through(part, context);
  // `$EMPTY git push` runs git.
  if (!program.is_known() && program.count != Word::Count::one && words.size() > 1) {
    parts_.push_back({words, source, Role::guessed});
  }
}

void CommandAnalysis::add_made(std::vector<Word> words, Context context) {
  add_part(made_.emplace_back(std::move(words)), {}, context);
}

void CommandAnalysis::add_code(const Word& code, Dialect dialect, Part& runner, Role role) {
  std::string text;
  for (const char letter : code.text)
    text += letter == gap ? std::string_view("${_}") : std::string_view(&letter, 1);
  script_.charge(text.size());
  const std::size_t first = script_.commands.size();
  const auto read = [&] { read_shell_text(script_.keep(std::move(text)), script_, dialect); };
  if (!code.is_known()) doubt(runner, unknown_code, code.has_value);
  if (runner.doubt.empty() && role == Role::program) {
    read();
  } else {
    read_as_far_as_possible(read);
  }
  add_commands(first, role);
}

void CommandAnalysis::see_through(Part& part, Context context) {
  const std::string_view path = part.words.front().text;
  const std::string_view name = program_name(path);
  if (is_among(path, "source .")) {
    if (part.role == Role::program) part.role = Role::sourcing;
    if (part.words.size() > 1 && !part.words[1].is_known())
      doubt(part, unknown_code, part.words[1].has_value);
  }
  if (!is_seen_through(name) && !is_among(name, other_shells)) return;
  const Script::Level level(script_);
  if (const Wrapper* wrapper = find_wrapper(name)) {
    see_through_wrapper(part, *wrapper, context);
  } else if (name == "find") {
    see_through_find(part, context);
  } else if (name == "trap") {
    see_through_trap(part, context);
  } else if (name == "eval") {
    const bool has_dashes = part.words.size() > 1 && part.words[1].text == "--";
    const Word code = joined(part.words.subspan(has_dashes ? 2 : 1));
    doubt(part, unknown_code, code.has_value);
    add_code(code, Dialect::bash, part, Role::watched);
  } else {
    see_through_shell(part, context);
  }
}

void CommandAnalysis::see_through_wrapper(Part& part, const Wrapper& wrapper, Context context) {
  const WrapperCall call = read_wrapper_call(wrapper, part.words.subspan(1));
  if (wrapper.name == "command" && (call.flags.contains("-v") || call.flags.contains("-V"))) return;
  if (call.unclear != nullptr) {
    // With nothing after it, as in `env --version`, only an option that holds a command could run one.
    const bool is_query = part.words.size() == 2 && is_among(part.words[1].text, "--version --help -0");
    if (!is_query) doubt(part, unclear_option, call.unclear->has_value);
    parts_.push_back({part.words.subspan(1), part.source, Role::guessed});
  }
  if (wrapper.name == "env" && call.unclear != nullptr && call.unclear->text == "-S" &&
      !call.command.empty()) {
    add_code(joined(call.command), Dialect::bash, part, Role::watched);
    return;
  }
  if (call.command.empty()) return;
  if (wrapper.name == "env" || !call.assignments.empty()) note_environment(call, script_);
  if (wrapper.is_transparent) make_transparent(part);
  if (!wrapper.is_transparent || call.unclear != nullptr) context.role = Role::watched;
  if (wrapper.name == "xargs") {
    add_made(xargs_command(call, part), context);
  } else if (wrapper.name == "watch" && !call.flags.contains("-x") && !call.flags.contains("--exec")) {
    add_code(joined(call.command), Dialect::posix, part, context.role);
  } else {
    add_part(call.command, {}, context);
  }
}

void CommandAnalysis::see_through_shell(Part& part, Context context) {
  const std::string_view name = program_name(part.words.front().text);
  const Dialect dialect = name == "sh" || name == "dash" ? Dialect::posix : Dialect::bash;
  const Role role = is_among(name, shells) ? context.role : Role::watched;
  const ShellCall call = read_shell_call(part.words.subspan(1));
  if (call.unclear != nullptr) doubt(part, unclear_option, call.unclear->has_value);
  const Word* first = call.operands.empty() ? nullptr : call.operands.data();
  if (!call.has_code && first != nullptr && (first->may_be("-*") || first->may_be("+*"))) {
    doubt(part, unclear_option, first->has_value);
  }
  const bool names_input =
      first != nullptr && (first->text.starts_with("/dev/") || first->text.starts_with("/proc/"));
  if (!call.has_code && names_input) doubt(part, unknown_code, false);
  const bool reads_input = !call.has_code && (first == nullptr || call.reads_input || names_input);
  const Word* code = reads_input ? context.input : first;
  if (code == nullptr) {
    if (!is_among(part.words.back().text, "--version --help")) doubt(part, unknown_code, false);
    return;
  }
  if (!call.has_code && !reads_input) return;
  if (is_among(name, shells)) make_transparent(part);
  const auto before = static_cast<std::ptrdiff_t>(script_.commands.size());
  add_code(*code, dialect, part, role);
  if (reads_input &&
      std::any_of(script_.commands.begin() + before, script_.commands.end(), takes_from_script)) {
    doubt(part, unknown_code, false);
  }
}

void CommandAnalysis::see_through_find(Part& part, Context context) {
  FindActions actions = read_find_actions(part.words.subspan(1));
  if (actions.unclear != nullptr) {
    doubt(part, "one of its arguments could become -exec", actions.unclear->has_value);
    parts_.push_back({part.words.subspan(1), part.source, Role::guessed});
  }
  for (std::vector<Word>& command : actions.commands) add_made(std::move(command), context);
}

void CommandAnalysis::see_through_trap(Part& part, Context context) {
  Words words = part.words.subspan(1);
  if (!words.empty() && words[0].text == "--") words = words.subspan(1);
  if (words.empty() || is_among(words[0].text, "- -l -p")) return;
  if (words.size() == 1 && words[0].is_known()) return;
  // It may be dash that runs it.
  add_code(words[0], Dialect::posix, part, context.role);
}

bool is_seen_through(std::string_view name) {
  return find_wrapper(name) != nullptr || is_among(name, shells) || is_among(name, "find trap eval");
}

}  // namespace sbx
