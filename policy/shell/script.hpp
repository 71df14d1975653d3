#pragma once

#include <deque>
#include <list>
#include <optional>
#include <set>
#include <stdexcept>

#include "policy/shell/word.hpp"

namespace sbx {

/// Text that is not read. The message is a clause with the cause and the remedy.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Text that a shell would not read either.
class Unbalanced : public Unreadable {
 public:
  explicit Unbalanced(std::string_view what);
};

/// `sh` may be bash or dash, so there bash's own syntax is unknown.
enum class Dialect : std::uint8_t { bash, posix };

struct SimpleCommand {
  std::string_view source;
  std::vector<Word> words;
  std::optional<Word> input;  ///< Nothing if it inherits its standard input.
  bool calls_function = false;
};

/// Something by which the text may run more than its simple commands say.
struct Doubt {
  std::string_view source;
  std::string_view reason;
  bool has_value;
};

struct Assignment {
  enum class Kind : std::uint8_t {
    number,
    inert,  ///< Nothing, `cat` or `true`.
    text,
    array,
    declared,  ///< Text that `declare` would read as code if the variable were an array.
  };

  std::string name;
  Kind kind;
  std::string_view source;
  bool has_value;
};

struct Mention {
  std::string name;
  std::string_view source;
  bool has_value = false;
};

/// What has been found in a command and in all the code nested in it. It views the command's text.
struct Script {
  std::deque<SimpleCommand> commands;
  std::vector<Doubt> doubts;
  std::vector<Assignment> assignments;
  std::vector<Mention> evaluated;  ///< Variables whose text arithmetic evaluates.
  std::vector<Mention> functions;
  std::set<std::string> removed_names;  ///< What `unset` is given, which may be functions.

  bool is_template = false;
  std::vector<std::string_view> placeholders;  ///< Those outside all quoting, in order.
  std::set<std::string> value_holders;         ///< Variables that were given a template's value.
  std::size_t values_seen = 0;

  /// One level of nesting, for as long as it lives.
  class Level {
   public:
    explicit Level(Script& script);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --script_.depth_; }

   private:
    Script& script_;
  };

  /// Refuses text that is too long or has a NUL.
  void admit(std::string_view text);
  /// Counts bytes that are read once more. Their limit keeps nesting from multiplying time and memory.
  void charge(std::size_t bytes);
  void count_command();
  /// Keeps derived text for as long as the script lives.
  std::string_view keep(std::string text);
  void doubt(std::string_view source, std::string_view reason, bool has_value = false);
  void doubt(const Word& word, std::string_view reason) { doubt(word.source, reason, word.has_value); }

 private:
  std::list<std::string> texts_;
  std::size_t depth_ = 0;
  std::size_t admitted_ = 0;
  std::size_t charged_ = 0;
  std::size_t command_count_ = 0;
};

constexpr std::string_view unparsed_syntax = "it uses shell syntax that sbx does not follow";
constexpr std::string_view unknown_program = "its program is not known before it runs";
constexpr std::string_view unknown_code = "the code that it runs is not known before it runs";

}  // namespace sbx
