#include "policy/secrets/secret_names.hpp"

#include <array>
#include <string>

#include "policy/environment.hpp"
#include "policy/lists.hpp"
#include "policy/secrets/secret_value.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Word = std::string_view;

/// `doubtful` names, such as `key`, are so common that only a value that looks random is masked.
enum class Secrecy { none, doubtful, certain };

Secrecy secrecy_of(Word name) {
  static constexpr auto about_a_secret = std::to_array<Word>(
      {"file",   "path",  "dir",     "url",      "uri",    "name",     "id",     "stdin", "fd",
       "type",   "env",   "command", "cmd",      "helper", "length",   "size",   "count", "limit",
       "format", "store", "ttl",     "endpoint", "host",   "registry", "program"});
  static constexpr auto kinds =
      std::to_array<Word>({"api", "access", "secret", "private", "auth", "token", "pass", "license", "master",
                           "sign", "crypt", "account", "subscription"});
  if (name.size() < 3 || name.size() > 128) return Secrecy::none;
  const std::string lowered = lower_case(name);
  if (!is_secret_name(name)) return lowered.ends_with("cookie") ? Secrecy::doubtful : Secrecy::none;
  const Word last = Word(lowered).substr(lowered.find_last_of("-_") + 1);
  if (contains(about_a_secret, last) || name.starts_with("--no-") || name.starts_with("--ask-"))
    return Secrecy::none;
  if (lowered.find("key") == Word::npos || std::ranges::none_of(name, ascii::is_lower))
    return Secrecy::certain;
  const bool qualified =
      std::ranges::any_of(kinds, [&](Word kind) { return lowered.find(kind) != Word::npos; });
  return qualified ? Secrecy::certain : Secrecy::doubtful;
}

bool looks_random(Word value) {
  return value.size() >= 16 && std::ranges::any_of(value, ascii::is_digit) &&
         std::ranges::any_of(value, ascii::is_letter);
}

bool looks_like_a_place(Word value) {
  static constexpr auto starts = std::to_array<Word>({"./", "../", "~/"});
  static constexpr auto endings =
      std::to_array<Word>({".pem", ".key", ".json", ".txt", ".p12", ".pub", ".gpg", ".env", ".yml", ".yaml"});
  // One base64 key in 64 starts with a slash.
  const bool base64 = looks_random(value) && std::ranges::count_if(value, ascii::is_upper) >= 6 &&
                      value.find('.') == Word::npos;
  const std::size_t slash = value.rfind('/');
  const bool file = slash != Word::npos && value.find('.', slash) != Word::npos && !looks_random(value);
  return file || (value.starts_with('/') && !base64) || value.find("://") != Word::npos ||
         std::ranges::any_of(starts, [&](Word start) { return value.starts_with(start); }) ||
         std::ranges::any_of(endings, [&](Word ending) { return value.ends_with(ending); });
}

/// A flag that takes a secret only after a certain word of the same command.
struct ProgramFlag {
  Word after;
  Word flag;
  enum class Takes { word, attached, user_and_password } takes = Takes::word;
};

using enum ProgramFlag::Takes;
constexpr auto program_flags = std::to_array<ProgramFlag>({
    {"curl", "-u", user_and_password},
    {"curl", "-U", user_and_password},
    {"curl", "-su", user_and_password},
    {"curl", "--user", user_and_password},
    {"curl", "--proxy-user", user_and_password},
    {"curl", "--oauth2-bearer"},
    {"mysql", "-p", attached},
    {"mysqldump", "-p", attached},
    {"mysqladmin", "-p", attached},
    {"mariadb", "-p", attached},
    {"login", "-p"},
    {"sshpass", "-p"},
    {"mongosh", "-p"},
    {"redis-cli", "-a"},
});

class NameReader {
 public:
  explicit NameReader(SecretMarks& marks) : marks_(marks) {}

  void read() {
    for (std::size_t at = 0; at < marks_.text.size();) {
      const std::size_t end = marks_.skip(at, ascii::is_name);
      if (end > at) {
        read_name(at, end);
        at = end;
      } else {
        at += read_sign(at);
      }
    }
  }

 private:
  std::size_t read_sign(std::size_t at) {
    const char letter = marks_.text[at];
    if (letter == '\\' && is_among(marks_.at(at + 1), "\nnrt")) return 2;
    if (is_among(letter, ";|&\n") && marks_.quoting_at(at) == Quoting::none) {
      program_ = previous_ = {};
      leading_ = true;
    } else if (!ascii::is_blank(letter) && starts_word(at)) {
      leading_ = false;
    }
    return 1;
  }

  bool starts_word(std::size_t at) const {
    return marks_.quoting_at(at) == Quoting::none && (at == 0 || ascii::ends_word(marks_.at(at - 1)));
  }

  bool starts_quotes(std::size_t at) const {
    return marks_.quoting_at(at) != Quoting::none && ascii::is_quote(marks_.at(at - 1)) &&
           marks_.quoting_at(at - 1) == Quoting::none;
  }

  void read_name(std::size_t begin, std::size_t end) {
    const Word name = marks_.text.substr(begin, end - begin);
    const bool assigns = marks_.at(end) == '=';
    if (starts_word(begin) && !assigns && name != "export") leading_ = false;
    if (!marks_.is_unread(begin) || marks_.at(begin - 1) == '$' || marks_.from(begin - 2).starts_with("${"))
      return;
    if (name.starts_with('-')) {
      read_flag(name, begin, end);
    } else if (assigns) {
      read_assignment(name, begin, end + 1);
    } else if (previous_ == "set" && ascii::is_blank(marks_.at(end))) {
      // As in `aws configure set NAME VALUE`.
      mask_next_word(secrecy_of(name), next_word(end));
    } else {
      read_member(name, begin, end);
    }
    if (is_listed_program(name)) program_ = name;
    // The `-p` of `sshpass -p X ssh -p 22` is a port the second time.
    if (name == "ssh" || name == "scp") program_ = {};
    if (!assigns && starts_word(begin)) previous_ = name;
  }

  static bool is_listed_program(Word name) {
    return std::ranges::find(program_flags, name, &ProgramFlag::after) != program_flags.end();
  }

  /// The start of a value, without its quote: enough to tell what kind of thing it is.
  Word glimpse(std::size_t at) const {
    const Word rest = marks_.from(at + quote_size(marks_, at)).substr(0, 128);
    const auto ends = [](char letter) {
      return !ascii::is_name(letter) && (ascii::ends_word(letter) || is_among(letter, "'\",\\"));
    };
    return {rest.begin(), std::ranges::find_if(rest, ends)};
  }

  bool is_worth_masking(Secrecy secrecy, std::size_t at) const {
    static constexpr auto constants = std::to_array<Word>({"true", "false", "True", "False", "null", "None"});
    if (secrecy == Secrecy::none) return false;
    const Word value = glimpse(at);
    if (contains(constants, value) || looks_like_a_place(value) || value.starts_with("-----BEGIN"))
      return false;
    return secrecy == Secrecy::certain || looks_random(value);
  }

  void read_assignment(Word name, std::size_t begin, std::size_t value) {
    // After these a quoted NAME=VALUE is one setting. Elsewhere it may be the start of a script.
    static constexpr auto carriers =
        std::to_array<Word>({"env", "export", "sudo", "make", "-e", "--env", "--build-arg"});
    if (marks_.at(value) == '=' || !is_worth_masking(secrecy_of(name), value)) return;
    const bool in_query = is_among(marks_.at(begin - 1), "?&") && marks_.at(begin - 2) != '&';
    const bool for_shell = leading_ && starts_word(begin) && begin < marks_.sure_until;
    const std::size_t end =
        mask_value(marks_, {.begin = value,
                            .stops = in_query ? "#" : "",
                            .fills_quotes = starts_quotes(begin) && contains(carriers, previous_),
                            .mark = for_shell ? Mark::assigned : Mark::masked});
    for (std::size_t at = value; at < end && at < value + 256; ++at) {
      if (!marks_.is_masked(at)) continue;
      marks_.variables.insert(name);
      break;
    }
  }

  /// Where the next word of the command starts; `end` if there is none.
  std::size_t next_word(std::size_t end) const {
    const std::size_t gap = end + (ascii::is_quote(marks_.at(end)) ? 1 : 0);
    std::size_t at = marks_.skip(gap, ascii::is_blank);
    while (marks_.from(at).starts_with("\\\n")) at = marks_.skip(at + 2, ascii::is_blank);
    return at == gap ? end : at;
  }

  void read_flag(Word name, std::size_t begin, std::size_t end) {
    if (read_program_flag(name, begin, end)) return;
    if (marks_.at(end) == '=') return mask_flag_value(secrecy_of(name), end + 1, starts_quotes(begin));
    if (const std::size_t value = next_word(end); value > end) mask_next_word(secrecy_of(name), value);
  }

  void mask_next_word(Secrecy secrecy, std::size_t value) {
    if (!glimpse(value).starts_with('-') && marks_.at(value) != '#') mask_flag_value(secrecy, value, false);
  }

  void mask_flag_value(Secrecy secrecy, std::size_t value, bool fills_quotes) {
    if (!is_worth_masking(secrecy, value)) return;
    if (glimpse(value).starts_with('/')) marks_.obscure("a masked value may be a path");
    mask_value(marks_, {.begin = value, .fills_quotes = fills_quotes});
  }

  bool read_program_flag(Word name, std::size_t begin, std::size_t end) {
    const auto* const known = std::ranges::find_if(program_flags, [&](const ProgramFlag& one) {
      return one.after == program_ && (one.flag.size() == 2 ? name.starts_with(one.flag) : name == one.flag);
    });
    if (known == program_flags.end()) return false;
    const std::size_t next = next_word(end);
    const bool apart = name == known->flag && next > end;
    const std::size_t value = apart ? next : begin + known->flag.size();
    if (known->takes == user_and_password) {
      mask_after_user(value);
    } else if (!apart) {
      mask_flag_value(Secrecy::certain, value, starts_quotes(begin));
    } else if (known->takes == word) {
      mask_next_word(Secrecy::certain, value);
    }
    if (program_ == "sshpass") program_ = {};
    return true;
  }

  void mask_after_user(std::size_t value) {
    const Word user = glimpse(value);
    const std::size_t colon = user.find(':');
    if (colon == Word::npos || user.starts_with('-') || looks_like_a_place(user)) return;
    const std::size_t begin = value + quote_size(marks_, value);
    mask_value(marks_, {.begin = begin + colon + 1, .fills_quotes = starts_quotes(begin)});
  }

  /// `Name: value`, `"name": "value"` and `name = "value"`.
  void read_member(Word name, std::size_t begin, std::size_t end) {
    const std::size_t quote = quote_size(marks_, end);
    const std::size_t sign = marks_.skip(end + quote, ascii::is_blank);
    if (!is_among(marks_.at(sign), ":=") || !marks_.is_unread(sign) || is_among(marks_.at(sign + 1), ":="))
      return;
    const std::size_t value = marks_.skip(sign + 1, ascii::is_blank);
    const bool quoted = quote_size(marks_, value) > 0;
    if (marks_.at(sign) == '=' && !quoted) return;
    const std::string lowered = lower_case(name);
    if (lowered.ends_with("authorization")) return mask_after_scheme(value);
    if (lowered == "cookie" || lowered == "set-cookie") return mask_cookies(value);
    // Prose and image tags have colons too: "fix token: expire sooner", "vault-token:latest".
    const bool spaced = value > sign + 1;
    const bool deliberate =
        quoted || quote > 0 || starts_quotes(begin) || lowered.starts_with("x-") ||
        (spaced && (lowered.ends_with("password") || name.find_first_of("-_") != Word::npos));
    const Secrecy secrecy = std::min(secrecy_of(name), deliberate ? Secrecy::certain : Secrecy::doubtful);
    if (!is_worth_masking(secrecy, value) || is_among(marks_.at(value), "{[-")) return;
    mask_value(marks_, {.begin = value, .stops = spaced || quote > 0 ? ",}" : ",}@"});
  }

  void mask_after_scheme(std::size_t value) {
    static constexpr auto schemes =
        std::to_array<Word>({"bearer", "basic", "token", "digest", "negotiate", "ntlm", "oauth", "apikey",
                             "api-key", "key", "bot", "ssws", "aws4-hmac-sha256"});
    const Word scheme = glimpse(value);
    if (contains(schemes, lower_case(scheme))) {
      value = marks_.skip(value + quote_size(marks_, value) + scheme.size(), ascii::is_blank);
    }
    if (marks_.at(value) == '-' || !is_worth_masking(Secrecy::certain, value)) return;
    const std::size_t next = marks_.skip(mask_value(marks_, {.begin = value}), ascii::is_blank);
    // What was masked may have been a scheme that we do not know.
    if (marks_.quoting_at(next) != Quoting::none && ascii::is_identifier(marks_.at(next)) &&
        is_worth_masking(Secrecy::doubtful, next)) {
      mask_value(marks_, {.begin = next});
    }
  }

  /// One value at a time, so that the semicolons between them stay in sight.
  void mask_cookies(std::size_t at) {
    at += quote_size(marks_, at);
    while (marks_.is_unread(at)) {
      const std::size_t sign =
          marks_.skip(at, [](char letter) { return ascii::is_name(letter) || letter == '.'; });
      if (marks_.at(sign) != '=') {
        if (looks_random(glimpse(at))) mask_value(marks_, {.begin = at});
        return;
      }
      marks_.set(at, sign, Mark::kept);
      at = mask_value(marks_, {.begin = sign + 1});
      if (marks_.at(at) != ';' || marks_.quoting_at(at) == Quoting::none) return;
      at = marks_.skip(at + 1, ascii::is_blank);
    }
  }

  SecretMarks& marks_;
  Word program_;         ///< The latest word of this command that has flags in the table.
  Word previous_;        ///< The latest unquoted word that is no assignment.
  bool leading_ = true;  ///< Only assignments came before, in this command.
};

}  // namespace

void mask_named_secrets(SecretMarks& marks) { NameReader(marks).read(); }

}  // namespace sbx
