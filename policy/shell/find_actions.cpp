#include "policy/shell/find_actions.hpp"

#include <algorithm>
#include <array>

namespace sbx {
namespace {

constexpr std::array<std::string_view, 4> actions{"-exec", "-execdir", "-ok", "-okdir"};

bool may_begin(const Word& word) {
  return std::ranges::any_of(actions, [&](std::string_view action) { return word.may_be(action); });
}

bool may_end(const Word& word) { return word.may_be(";") || word.may_be("+"); }

/// Whether an unknown word could be `-exec`, with a program after it and an end further on.
bool could_be_action(Words words, std::size_t at, std::size_t last_end) {
  if (!may_begin(words[at])) return false;
  return words[at].count != Word::Count::one || (at + 1 < last_end && !words[at + 1].text.starts_with('-'));
}

/// Reads the command that begins at `at`, and gives the place of the word that ends it.
std::size_t read_action(Words words, std::size_t at, FindActions& found) {
  std::vector<Word> command;
  bool may_have_ended = false;
  for (; at < words.size() && words[at].text != ";"; ++at) {
    const Word& word = words[at];
    if (word.text == "+" && words[at - 1].text == "{}" && !command.empty()) {
      command.back().count = Word::Count::alike;
      break;
    }
    // The first `-exec` may have been only the value of an option.
    const bool is_suspect = word.is_known() || may_have_ended || word.count != Word::Count::one;
    if (is_suspect && may_begin(word)) found.unclear = &word;
    may_have_ended = may_have_ended || may_end(word);
    replace_with_gaps(command.emplace_back(word), "{}");
  }
  if (!command.empty()) found.commands.push_back(std::move(command));
  return at;
}

}  // namespace

FindActions read_find_actions(Words arguments) {
  FindActions found;
  std::size_t last_end = 0;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (may_end(arguments[at])) last_end = at;
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Word& word = arguments[at];
    if (!word.is_known()) {
      if (could_be_action(arguments, at, last_end)) found.unclear = &word;
    } else if (may_begin(word)) {
      at = read_action(arguments, at + 1, found);
    }
  }
  return found;
}

void replace_with_gaps(Word& word, std::string_view token) {
  std::string text;
  std::size_t start = 0;
  for (auto at = word.text.find(token); at != std::string::npos; at = word.text.find(token, start)) {
    text.append(word.text, start, at - start) += gap;
    start = at + token.size();
    word.is_opaque = true;
  }
  word.text = text.append(word.text, start);
}

}  // namespace sbx
