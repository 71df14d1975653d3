#pragma once

#include "policy/shell/script.hpp"
#include "policy/shell/wrappers.hpp"

namespace sbx {

/// A program that a command starts, itself or through a wrapper, with its arguments.
struct Part {
  enum class Role : std::uint8_t {
    program,
    sourcing,  ///< Runs a file in this shell, so an allow rule must name the file.
    wrapper,   ///< What it runs are parts of their own, so it needs no allow rule.
    function,  ///< Likewise.
    watched,   ///< Run by a program that needs the allow rule, as by `sudo`.
    guessed,   ///< Only for deny and ask rules, and the program may be any of the words.
  };

  Words words;
  std::string_view source;  ///< Empty if it is only some of a simple command's words.
  Role role = Role::program;
  std::string_view doubt = {};  ///< Why no rule can allow it, if so.
  bool has_value = false;       ///< A template's value is the cause of the doubt.
};

/// All that can be told about a command without rules. It views the command, which must outlive it.
class CommandAnalysis {
 public:
  enum class Source : std::uint8_t { command, declared_template };

  /// Both throw Unreadable.
  explicit CommandAnalysis(std::string_view text, Source source = Source::command);
  explicit CommandAnalysis(const std::vector<std::string>& arguments);
  CommandAnalysis(const CommandAnalysis&) = delete;
  CommandAnalysis& operator=(const CommandAnalysis&) = delete;
  ~CommandAnalysis() = default;

  [[nodiscard]] const Script& script() const { return script_; }
  [[nodiscard]] const std::deque<Part>& parts() const { return parts_; }

 private:
  struct Context {
    const Word* input;
    Part::Role role;
    bool is_direct;
  };

  void add_commands(std::size_t first, Part::Role role);
  void add_part(Words words, std::string_view source, Context context);
  void add_made(std::vector<Word> words, Context context);
  void add_code(const Word& code, Dialect dialect, Part& runner, Part::Role role);
  void see_through(Part& part, Context context);
  void see_through_wrapper(Part& part, const Wrapper& wrapper, Context context);
  void see_through_shell(Part& part, Context context);
  void see_through_find(Part& part, Context context);
  void see_through_trap(Part& part, Context context);
  void finish();

  Script script_;
  std::deque<Part> parts_;
  std::list<std::vector<Word>> made_;
};

/// Whether a command of this name is seen through, so that a function of the name would mislead.
bool is_seen_through(std::string_view name);

}  // namespace sbx
