#include "policy/shell/builtins.hpp"

#include <algorithm>
#include <array>

#include "policy/shell/variables.hpp"

namespace sbx {
namespace {

using Kind = Assignment::Kind;

constexpr std::string_view redefines = "it changes how later commands are read or found";
constexpr std::string_view unknown_option = "it has an option that could run code or set any variable";

struct Call {
  const Word& program;
  Words arguments;
  bool is_direct;
  Script& script;
};

bool is_option(const Word& word) {
  return word.text.size() > 1 && (word.text[0] == '-' || word.text[0] == '+');
}

bool has_only(const Word& option, std::string_view letters) {
  return option.text.find_first_not_of(letters, 1) == std::string::npos;
}

std::string_view check_always(const Call& call) { return call.arguments.empty() ? "" : redefines; }

std::string_view check_code(const Call& /*call*/) { return unknown_code; }

/// For those whose options run code or bind a name, and whose operands do not.
std::string_view check_listing(const Call& call) {
  const auto is_harmless = [](const Word& word) {
    return !word.may_be("-*") || (word.is_known() && is_among(word.text, "-r -l -t"));
  };
  return std::ranges::all_of(call.arguments, is_harmless) ? "" : redefines;
}

std::string_view check_shopt(const Call& call) {
  const auto is_harmless = [](const Word& word) {
    return is_among(word.text, "-s -u -q -p nullglob failglob dotglob globstar lastpipe inherit_errexit");
  };
  return std::ranges::all_of(call.arguments, is_harmless) ? "" : redefines;
}

std::string_view check_set(const Call& call) {
  bool wants_name = false;
  for (const Word& word : call.arguments) {
    if (word.text == "--") break;
    if (!word.is_known()) return redefines;
    if (is_option(word) && !has_only(word, "aefuvxmnoCET")) return redefines;
    if (wants_name && is_among(word.text, "keyword posix history histexpand interactive-comments"))
      return redefines;
    wants_name = wants_name || word.text.find('o') != std::string::npos;
  }
  return "";
}

void note_declared(const Call& call, const Word& word, bool is_array) {
  const std::size_t length = name_length(word.text);
  const std::string_view rest = std::string_view(word.text).substr(length);
  // Only a plain `name=` after a plain `export` keeps an expansion from being split into further names.
  const bool is_kept_whole = call.is_direct && call.program.source == call.program.text &&
                             word.source.starts_with(word.text.substr(0, length + 1));
  if (length == 0 || !(rest.starts_with('=') || rest.starts_with("+="))) {
    // Without a value `local` hides the variable, and `export` only passes it on.
    if (note_name(word, call.script) && (is_array || call.program.text != "export")) {
      note_assignment(word.text, is_array ? Kind::array : Kind::inert, word, call.script);
    }
    return;
  }
  if (word.count == Word::Count::any && !is_kept_whole) call.script.doubt(word, unknown_option);
  const std::size_t start = word.text.find('=') + 1;
  Kind kind = kind_of_value(word, start);
  if (kind == Kind::inert && rest.starts_with('+')) kind = Kind::text;
  if (kind == Kind::text && (word.text[start] == gap || word.text[start] == '(')) kind = Kind::declared;
  note_assignment(word.text.substr(0, length), kind, word, call.script);
  if (is_array) note_assignment(word.text.substr(0, length), Kind::array, word, call.script);
}

std::string_view check_declaration(const Call& call) {
  bool is_array = false;
  for (const Word& word : call.arguments) {
    if (word.text == "--") continue;
    if (!is_option(word)) {
      note_declared(call, word, is_array);
    } else if (has_only(word, "aAfFgprx")) {
      is_array = is_array || word.text.find_first_of("aA") != std::string::npos;
    } else {
      return unknown_option;
    }
  }
  return "";
}

std::string_view check_unset(const Call& call) {
  for (const Word& word : call.arguments) {
    if (is_among(word.text, "-v -f --")) continue;
    note_target(word, Kind::inert, call.script);
    call.script.removed_names.insert(word.text);
  }
  return "";
}

/// For builtins whose operands are all variables to set.
std::string_view check_targets(const Call& call, std::string_view flags, std::string_view valued, Kind kind) {
  const Words words = call.arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!is_option(words[i])) {
      note_target(words[i], kind, call.script);
      continue;
    }
    const std::string& text = words[i].text;
    const std::size_t other = text.find_first_not_of(flags, 1);
    if (!words[i].is_known()) return unknown_option;
    if (text.find('a') < other) kind = Kind::array;
    if (other == std::string::npos) continue;
    if (valued.find(text[other]) == std::string_view::npos) return unknown_option;
    const bool takes_next = other + 1 == text.size() && i + 1 < words.size();
    if (takes_next && words[++i].count != Word::Count::one) return unknown_option;
  }
  return "";
}

std::string_view check_read(const Call& call) {
  // `-aNAME` would pass for a run of flags.
  const auto hides_name = [](const Word& word) {
    return is_option(word) && word.text.find('a') < word.text.size() - 1;
  };
  if (std::ranges::any_of(call.arguments, hides_name)) return unknown_option;
  return check_targets(call, "rsa", "dnNptu", Kind::text);
}

std::string_view check_mapfile(const Call& call) { return check_targets(call, "t", "dnOsu", Kind::array); }

std::string_view check_getopts(const Call& call) {
  const Words words = call.arguments;
  if (words.empty()) return "";
  if (!words[0].is_known() || words[0].text == "--") return unknown_option;
  if (words.size() > 1) note_target(words[1], Kind::text, call.script);
  return "";
}

std::string_view check_printf(const Call& call) {
  Words words = call.arguments;
  while (words.size() > 1 && words[0].text == "-v") {
    note_target(words[1], Kind::text, call.script);
    words = words.subspan(2);
  }
  if (words.empty()) return "";
  if (words[0].may_be("-v*") && (words.size() > 1 || words[0].count != Word::Count::one))
    return unknown_option;
  // `%n` assigns a number to the variable that its argument names.
  const std::string& format = words[words[0].text == "--" && words.size() > 1 ? 1 : 0].text;
  for (std::size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("#'-+ 0123456789.*hjlLtz", at + 1);
    if (at == std::string::npos) break;
    if (format[at] == 'n') return unknown_option;
  }
  return "";
}

std::string_view check_wait(const Call& call) {
  const auto names_variable = [](const Word& word) { return is_option(word) && !has_only(word, "nf"); };
  if (std::ranges::any_of(call.arguments, names_variable)) return unknown_option;
  // Like arithmetic, it is safe with numbers: other text could be `-p` and a name with a subscript.
  for (const Word& word : call.arguments) {
    if (!word.is_known()) note_arithmetic(word, call.script);
  }
  return "";
}

std::string_view check_let(const Call& call) {
  for (const Word& word : call.arguments) note_arithmetic(word, call.script);
  return "";
}

/// `test -v 'a[$(code)]'` runs the code.
std::string_view check_test(const Call& call) {
  const Words words = call.arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Word& word = words[i];
    if (!word.may_be("-v") || kind_of_value(word, 0) == Kind::number) continue;
    if (word.count != Word::Count::one) {
      note_arithmetic(word, call.script);
    } else if (i + 1 < words.size() &&
               words[i + 1].text.find_first_of(std::string{'[', gap}) != std::string::npos) {
      note_name(words[i + 1], call.script);
    }
  }
  return "";
}

struct Builtin {
  std::string_view name;
  std::string_view (*check)(const Call&);
};

constexpr std::array builtins{
    Builtin{"alias", check_always},
    Builtin{"enable", check_always},
    Builtin{"bind", check_always},
    Builtin{"complete", check_always},
    Builtin{"compgen", check_code},
    Builtin{"fc", check_code},
    Builtin{"hash", check_listing},
    Builtin{"jobs", check_listing},
    Builtin{"shopt", check_shopt},
    Builtin{"set", check_set},
    Builtin{"export", check_declaration},
    Builtin{"declare", check_declaration},
    Builtin{"typeset", check_declaration},
    Builtin{"local", check_declaration},
    Builtin{"readonly", check_declaration},
    Builtin{"unset", check_unset},
    Builtin{"read", check_read},
    Builtin{"mapfile", check_mapfile},
    Builtin{"readarray", check_mapfile},
    Builtin{"getopts", check_getopts},
    Builtin{"printf", check_printf},
    Builtin{"wait", check_wait},
    Builtin{"let", check_let},
    Builtin{"test", check_test},
    Builtin{"[", check_test},
};

}  // namespace

std::string_view check_builtin(Words words, bool is_direct, Script& script) {
  const auto* found = std::ranges::find(builtins, std::string_view(words.front().text), &Builtin::name);
  if (found == builtins.end()) return "";
  if (words.front().text == "jobs" && words.size() == 2 && words[1].text == "-p") return "";
  return found->check({words.front(), words.subspan(1), is_direct, script});
}

}  // namespace sbx
