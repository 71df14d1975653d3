#pragma once

#include <functional>

#include "policy/shell/cursor.hpp"
#include "policy/shell/script.hpp"

namespace sbx {

/// Reads words with their quotes and expansions. The commands inside them go to the script.
class WordReader {
 public:
  /// `read_substitution` reads the commands after a `$(`, and the closing bracket.
  WordReader(Cursor& cursor, Script& script, Dialect dialect, std::function<void()> read_substitution)
      : cursor_(cursor),
        script_(script),
        dialect_(dialect),
        read_substitution_(std::move(read_substitution)) {}

  /// In a `pattern`, as in `[[ ]]`, brackets after `*` and the like are ordinary syntax.
  enum class Place : std::uint8_t { argument, pattern };

  Word read_word(Place place = Place::argument);
  /// The rest of the text, as the body of an unquoted here-document.
  Word read_document();
  /// Reads `((...))`. Where the brackets turn out to be subshells, it takes nothing and says false.
  bool read_double_brackets();
  /// Reads up to and with the closer.
  void read_arithmetic(char closer);
  /// Notes syntax, from `start` to here, that dash reads otherwise.
  void note_bash_only(std::size_t start);

 private:
  /// `loose` is where bash expands as in double quotes, but has other ideas of `"` and `'`.
  enum class Quoting : std::uint8_t { none, double_quotes, loose };

  void read_piece(Word& word, Quoting quoting);
  void read_plain(Word& word);
  bool read_placeholder(Word& word);
  void read_escape(Word& word, Quoting quoting);
  void read_single_quotes(Word& word, Quoting quoting);
  void read_ansi_quotes(Word& word);
  void read_double_quotes(Word& word);
  void read_backticks(Word& word, Quoting quoting);
  void read_dollar(Word& word, Quoting quoting);
  void read_expansion(Word& word, Quoting quoting);
  std::string read_parameter_name(bool is_braced);
  void add_parameter(Word& word, const std::string& name);
  void read_braced(Word& word, Quoting quoting);
  void read_operation(const std::string& name, std::size_t start, Quoting quoting);
  Word read_enclosed(char closer, Quoting quoting);
  void read_array(Word& word);
  void doubt_since(std::size_t start, std::string_view reason = unparsed_syntax);

  Cursor& cursor_;
  Script& script_;
  Dialect dialect_;
  std::function<void()> read_substitution_;
  std::size_t enclosures_ = 0;  ///< How many `${`, subscripts and sums are open.
  std::size_t open_quotes_ = 0;
  std::set<std::size_t> subshell_places_;  ///< Trying each `((` once keeps nesting from doubling the time.
};

}  // namespace sbx
