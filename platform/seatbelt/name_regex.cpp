#include "platform/seatbelt/name_regex.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

/// Characters beyond ASCII that Unicode's case folding turns into these letters.
constexpr auto lookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fi", "\uFB01"},
    {"fl", "\uFB02"},
    {"ff", "\uFB00"},
    {"st", "\uFB05|\uFB06"},
    {"ss", "\u00DF|\u1E9E"},
    {"s", "\u017F"},
    {"k", "\u212A"},
});

bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
char other_case(char letter) { return is_letter(letter) ? static_cast<char>(letter ^ ('a' - 'A')) : letter; }

std::string one_of(const std::vector<std::string>& choices) {
  return choices.size() == 1 ? choices.front() : "(" + join(choices, "|") + ")";
}

/// `text` is in lower case. Lookalikes may stand for up to `longest` letters.
std::string any_case(std::string_view text, std::size_t longest = 2) {
  std::string regex;
  while (!text.empty()) {
    const auto* like = std::ranges::find_if(lookalikes, [&](const auto& entry) {
      return entry.first.size() <= longest && text.starts_with(entry.first);
    });
    const std::size_t size = like == lookalikes.end() ? 1 : like->first.size();
    if (like != lookalikes.end()) {
      regex += one_of({any_case(like->first, size - 1), std::string(like->second)});
    } else if (is_letter(text.front())) {
      regex += {'[', text.front(), other_case(text.front()), ']'};
    } else {
      regex += plain_regex(text.substr(0, 1));
    }
    text.remove_prefix(size);
  }
  return regex;
}

std::string text_regex(std::string_view text, Effect effect) {
  return effect == Effect::deny ? any_case(lower_case(text)) : plain_regex(text);
}

/// The length of the `?` or the set with which the pattern starts; 0 if it starts otherwise.
std::size_t choice_size(std::string_view pattern) {
  if (!pattern.starts_with('[')) return pattern.starts_with('?') ? 1 : 0;
  const std::size_t first = pattern.starts_with("[!") || pattern.starts_with("[^") ? 2 : 1;
  for (std::size_t i = first; i < pattern.size(); ++i) {
    if (pattern[i] == ']' && i != first) return i + 1;
    if (pattern[i] == '\\') ++i;
  }
  return 0;
}

/// Dialects differ on how these are written between brackets, so they stay outside.
bool is_awkward(char letter) { return std::string_view("\\[]^-").find(letter) != std::string_view::npos; }

/// `letters` are sorted.
std::vector<std::string> letter_choices(std::string_view letters) {
  std::vector<std::string> choices;
  std::string ranges;
  for (std::size_t i = 0; i < letters.size(); ++i) {
    if (is_awkward(letters[i])) {
      choices.push_back(plain_regex(letters.substr(i, 1)));
      continue;
    }
    const std::size_t start = i;
    while (i + 1 < letters.size() && letters[i + 1] == letters[i] + 1 && !is_awkward(letters[i + 1])) ++i;
    ranges += letters[start];
    if (i > start) ranges += {'-', letters[i]};
  }
  if (!ranges.empty()) choices.push_back("[" + ranges + "]");
  return choices;
}

std::string choice_regex(std::string_view choice, Effect effect) {
  const bool open_ended = choice == "?" || choice[1] == '!' || choice[1] == '^';
  const bool denies = effect == Effect::deny;
  std::string inside;
  std::string outside;
  for (char letter = ' '; letter <= '~'; ++letter) {
    const bool matches =
        wildcard_matches(choice, std::string(1, letter)) ||
        (denies && !open_ended && wildcard_matches(choice, std::string(1, other_case(letter))));
    if (letter != '/') (matches ? inside : outside) += letter;
  }
  std::vector<std::string> choices = denies && open_ended && std::ranges::none_of(outside, is_awkward)
                                         ? std::vector{"[^/" + outside + "]"}
                                         : letter_choices(inside);
  const bool printable_only =
      std::ranges::all_of(choice, [](char byte) { return byte >= ' ' && byte <= '~'; });
  if (denies && (open_ended || !printable_only)) choices.emplace_back("[^ -~]+");
  // No real path has two slashes in a row.
  return choices.empty() ? "//" : one_of(choices);
}

}  // namespace

std::string plain_regex(std::string_view text) {
  std::string regex;
  for (const char letter : text) {
    if (std::string_view("\\.[]()*+?{}|^$").find(letter) != std::string_view::npos) regex += '\\';
    regex += letter;
  }
  return regex;
}

std::string name_regex(std::string_view pattern, Effect effect) {
  if (pattern.find_first_not_of('*') == std::string_view::npos) return "[^/]+";
  std::string regex;
  std::string text;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::size_t size = rest.starts_with('*') ? 1 : choice_size(rest);
    if (size == 0) {
      if (rest.size() > 1 && rest.front() == '\\') rest.remove_prefix(1);
      text += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    regex += text_regex(text, effect);
    text.clear();
    regex += rest.starts_with('*') ? "[^/]*" : choice_regex(rest.substr(0, size), effect);
    rest.remove_prefix(size);
  }
  regex += text_regex(text, effect);
  // A pattern also matches its own spelling.
  const bool differs = has_wildcard(pattern) && pattern.find_first_of("[\\") != std::string_view::npos;
  return differs ? one_of({regex, text_regex(pattern, effect)}) : regex;
}

}  // namespace sbx::seatbelt
