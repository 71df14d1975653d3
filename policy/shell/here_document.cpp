#include "policy/shell/here_document.hpp"

#include "policy/shell/shell_reader.hpp"

namespace sbx {
namespace {

/// Bash joins continued lines before it looks for the delimiter.
std::string take_joined_line(Cursor& cursor) {
  std::string line;
  while (cursor.peek() != '\n' && cursor.peek() != '\0') {
    line += cursor.next();
    if (line.back() == '\\' && !cursor.rest().empty()) line += cursor.next_raw();
  }
  return line;
}

}  // namespace

HereDocument::HereDocument(const Word& word, bool strip, Script& script)
    : delimiter(word.is_known() ? std::string_view(word.text) : word.source),
      is_quoted(word.source.find_first_of("'\"\\") != std::string_view::npos),
      strips_tabs(strip) {
  // Bash marks quoted text with the bytes 1 and 127, and so compares them in its own way.
  if (!word.is_known() || word.source.find_first_of("\n\001\177$") != std::string_view::npos) {
    script.doubt(word, unparsed_syntax);
  }
}

Word HereDocument::read(Cursor& cursor, Script& script, Dialect dialect, bool is_in_substitution) const {
  Word body;
  while (!cursor.rest().empty()) {
    const std::size_t start = cursor.place();
    const std::string whole = is_quoted ? std::string(cursor.take_raw_until('\n')) : take_joined_line(cursor);
    const bool was_joined = cursor.place() - start != whole.size();
    cursor.next_raw();
    const std::size_t tabs = strips_tabs ? std::min(whole.find_first_not_of('\t'), whole.size()) : 0;
    const std::string_view line = std::string_view(whole).substr(tabs);
    if (was_joined && dialect == Dialect::posix) script.doubt(cursor.since(start), unparsed_syntax);
    if (line == delimiter || whole == delimiter) break;
    // In `$(...)` bash also ends the body at `EOF)`, with a warning.
    if (is_in_substitution && line.starts_with(delimiter) && line.find(')', delimiter.size()) != line.npos) {
      script.doubt(cursor.since(start), unparsed_syntax);
      script.charge(whole.size());
      cursor.move_to(start + tabs + delimiter.size());
      break;
    }
    body.text.append(line) += '\n';
  }
  return is_quoted ? body : read_document_text(script.keep(std::move(body.text)), script, dialect);
}

}  // namespace sbx
