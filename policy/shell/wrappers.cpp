#include "policy/shell/wrappers.hpp"

#include <algorithm>
#include <array>

namespace sbx {
namespace {

// Options that change which program is found, such as `env -i` and `exec -a`, are left out on purpose.
constexpr std::array wrappers{
    Wrapper{"env", "-v --debug", "-u --unset -C --chdir", 0, true},
    Wrapper{"time", "-p -v -a -q --portability --verbose --append --quiet", "-f --format -o --output"},
    Wrapper{"nohup", "", ""},
    Wrapper{"timeout", "-v --verbose --foreground --preserve-status", "-k --kill-after -s --signal", 1},
    Wrapper{"nice", "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment"},
    Wrapper{"stdbuf", "", "-i -o -e --input --output --error"},
    Wrapper{"setsid", "-c -f -w --ctty --fork --wait", ""},
    Wrapper{"command", "-p -v -V", ""},
    Wrapper{"builtin", "", ""},
    Wrapper{"exec", "", ""},
    Wrapper{"xargs", "-0 -r -t -x --null --no-run-if-empty --verbose --exit",
            "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"},
    Wrapper{"sudo", "-A -b -E -H -k -n -P -S --preserve-env --non-interactive",
            "-u -g -p -C -D -T --user --group --chdir", 0, true, false},
    Wrapper{"doas", "-n", "-u", 0, false, false},
    Wrapper{"watch", "-b -c -d -e -g -p -t -w -x --color --differences --no-title --exec", "-n --interval", 0,
            false, false},
};

struct CallReader {
  const Wrapper& wrapper;
  Words rest;
  WrapperCall call = {};

  WrapperCall read() {
    read_options();
    for (std::size_t i = 0; i < wrapper.operands && !rest.empty(); ++i) take();
    const Words after_operands = rest;
    while (wrapper.takes_assignments && !rest.empty() && is_assignment(rest.front())) take();
    call.assignments = after_operands.first(after_operands.size() - rest.size());
    call.command = rest;
    return std::move(call);
  }

  static bool is_assignment(const Word& word) { return word.text.find('=') < word.text.find(gap); }

  void note_unclear(const Word& word) {
    if (call.unclear == nullptr) call.unclear = &word;
  }

  const Word& take() {
    const Word& word = rest.front();
    rest = rest.subspan(1);
    if (word.count != Word::Count::one) note_unclear(word);
    return word;
  }

  void read_options() {
    while (!rest.empty() && rest.front().text.starts_with('-')) {
      const Word& word = take();
      if (word.text == "--") return;
      if (word.text == "-") note_unclear(word);
      if (word.text.starts_with("--")) {
        read_long(word);
      } else {
        read_short(word);
      }
    }
    if (wrapper.operands > 0 && !rest.empty() && rest.front().text.starts_with(gap))
      note_unclear(rest.front());
  }

  void read_long(const Word& word) {
    const std::size_t equals = word.text.find('=');
    const std::string name = word.text.substr(0, equals);
    if (is_among(name, wrapper.valued)) {
      add_valued(name, word, equals == std::string::npos ? equals : equals + 1);
    } else {
      add_flag(word.text, word);
    }
  }

  void read_short(const Word& word) {
    for (std::size_t at = 1; at < word.text.size(); ++at) {
      const std::string name{'-', word.text[at]};
      if (is_among(name, wrapper.valued)) {
        // An empty expansion would leave the option to take the next word.
        if (word.text.find_first_not_of(gap, at + 1) == std::string::npos && !word.is_known())
          note_unclear(word);
        add_valued(name, word, at + 1 < word.text.size() ? at + 1 : std::string::npos);
        return;
      }
      add_flag(name, word);
    }
  }

  void add_flag(const std::string& name, const Word& word) {
    if (!is_among(name, wrapper.flags)) {
      note_unclear(word);
    } else {
      call.flags.insert(name);
    }
  }

  /// The value begins at `start` in the word, or is the next word.
  void add_valued(const std::string& name, const Word& word, std::size_t start) {
    if (start == std::string::npos && rest.empty()) return;
    Word value = start == std::string::npos ? take() : word;
    if (start != std::string::npos) value.text.erase(0, start);
    call.options.push_back({name, std::move(value)});
  }
};

}  // namespace

const Wrapper* find_wrapper(std::string_view name) {
  const auto* found = std::ranges::find(wrappers, name, &Wrapper::name);
  return found == wrappers.end() ? nullptr : found;
}

WrapperCall read_wrapper_call(const Wrapper& wrapper, Words arguments) {
  return CallReader{wrapper, arguments}.read();
}

}  // namespace sbx
