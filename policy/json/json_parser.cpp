#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <limits>
#include <map>
#include <utility>

#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

namespace json = boost::json;
using Failure = boost::system::error_code;

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_values = 100'000;

/// Boost's own tree keeps neither lines nor repeated keys, so its events build ours.
class TreeBuilder {
 public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}
  void at_line(int line) { line_ = line; }
  [[nodiscard]] bool empty() const { return values_ == 0; }
  JsonNode take() { return std::move(root_); }

  static bool on_document_begin(Failure&) { return true; }
  static bool on_document_end(Failure&) { return true; }
  static bool on_comment_part(json::string_view, Failure&) { return true; }
  static bool on_comment(json::string_view, Failure&) { return true; }
  static bool on_number_part(json::string_view, Failure&) { return true; }
  bool on_object_begin(Failure&) { return open(JsonNode::Type::object); }
  bool on_array_begin(Failure&) { return open(JsonNode::Type::list); }
  bool on_object_end(std::size_t, Failure&) { return close(); }
  bool on_array_end(std::size_t, Failure&) { return close(); }
  bool on_key_part(json::string_view part, std::size_t, Failure&) { return collect(key_, part); }
  bool on_key(json::string_view part, std::size_t, Failure&) { return collect(key_, part); }
  bool on_string_part(json::string_view part, std::size_t, Failure&) { return collect(string_, part); }
  bool on_int64(std::int64_t value, json::string_view, Failure&) {
    return number(static_cast<double>(value));
  }
  bool on_uint64(std::uint64_t value, json::string_view, Failure&) {
    return number(static_cast<double>(value));
  }
  bool on_double(double value, json::string_view, Failure&) { return number(value); }
  bool on_string(json::string_view part, std::size_t, Failure&) {
    collect(string_, part);
    add(JsonNode::Type::string).string = std::exchange(string_, {});
    return true;
  }
  bool on_bool(bool value, Failure&) {
    add(JsonNode::Type::boolean).boolean = value;
    return true;
  }
  bool on_null(Failure&) {
    add(JsonNode::Type::null);
    return true;
  }

 private:
  struct Open {
    JsonNode* node;
    std::map<std::string, int> key_lines;
  };

  static bool collect(std::string& text, json::string_view part) {
    text.append(part.data(), part.size());
    return true;
  }
  bool number(double value) {
    add(JsonNode::Type::number).number = value;
    return true;
  }
  bool open(JsonNode::Type type) {
    open_.push_back({&add(type), {}});
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  JsonNode& add(JsonNode::Type type) {
    JsonNode& node = open_.empty() ? root_ : open_.back().node->children.emplace_back();
    node.type = type;
    node.file = file_;
    node.line = line_;
    if (!open_.empty()) name(node, open_.back());
    if (++values_ > max_values) node.fail("the file holds more than " + counted(max_values, "value"));
    return node;
  }

  void name(JsonNode& node, Open& parent) {
    const std::string& above = parent.node->path;
    if (parent.node->type == JsonNode::Type::list) {
      node.path = above + "[" + std::to_string(parent.node->children.size() - 1) + "]";
      return;
    }
    node.key = std::exchange(key_, {});
    node.path = (above.empty() ? "" : above + ".") + node.key.substr(0, 100);
    if (const auto [first, fresh] = parent.key_lines.emplace(node.key, line_); !fresh) {
      node.fail("duplicate key, first on line " + std::to_string(first->second) + "; merge the two");
    }
  }

  std::string file_;
  int line_ = 1;
  std::size_t values_ = 0;
  std::string key_;
  std::string string_;
  JsonNode root_;
  std::vector<Open> open_;
};

std::string from_utf16(std::string_view bytes, bool little_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t at = 0; at < units.size(); ++at) {
    const auto* pair = reinterpret_cast<const unsigned char*>(&bytes[2 * at]);
    units[at] = little_endian ? boost::endian::load_little_u16(pair) : boost::endian::load_big_u16(pair);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// UTF-8 without a byte-order mark, in which every line ends with a line feed.
std::string plain_text(std::string_view bytes) {
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    text = from_utf16(bytes, bytes[0] == '\xff');
  while (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  text += '\n';
  // A lone carriage return must end a comment, or the comment would swallow the rules after it.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

/// Boost.JSON 1.81 reads past the end of a comment that closes with `**/`, and so could swallow a rule.
/// Returns false if a comment is never closed.
bool blank_comments(std::string& text) {
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string && text[at] == '\\') ++at;
    if (in_string || (text.compare(at, 2, "//") != 0 && text.compare(at, 2, "/*") != 0)) continue;
    const std::string_view closer = text[at + 1] == '/' ? "\n" : "*/";
    const std::size_t close = text.find(closer, at + 2);
    const std::size_t end = close == std::string::npos ? text.size() : close + closer.size();
    std::replace_if(&text[at], &text[end], [](char letter) { return letter != '\n'; }, ' ');
    if (close == std::string::npos) return false;
    at = end - 1;
  }
  return true;
}

std::string syntax_problem(std::string_view line, std::size_t column, const Failure& failure) {
  if (failure == json::error::too_deep) return "nested more than " + counted(max_depth, "level") + " deep";
  if (failure == json::error::extra_data) return "text after the closing brace; remove it";
  for (const std::string_view quote : {"\u201c", "\u201d", "\u2018", "\u2019"}) {
    if (line.find(quote) != std::string_view::npos) return "typographic quotes; write plain \" instead";
  }
  if (!is_utf8(line) || contains(line, '\0')) return "not UTF-8; save the file as UTF-8";
  if (line.substr(column).starts_with("\u00a0")) return "a non-breaking space; write a plain one";
  return "not valid JSON at `" + printable(trim(line.substr(column, 40))) +
         "`; check the commas, quotes and backslashes just before";
}

}  // namespace

JsonNode parse_json_file(std::string_view bytes, const std::string& file) {
  const std::string shown = printable(file);
  if (bytes.size() > max_policy_bytes) throw PolicyError(shown + ": larger than the limit of 4 MiB");
  json::parse_options options;
  options.max_depth = max_depth;

  options.allow_trailing_commas = true;
  json::basic_parser<TreeBuilder> parser(options, file);

  std::string text = plain_text(bytes);
  if (!blank_comments(text)) throw PolicyError(shown + ": ends early; a comment is never closed");
  std::string_view rest = text;
  Failure failure;
  // Fed one line at a time, because the parser does not say where it is.
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    parser.handler().at_line(number);
    const std::size_t used = parser.write_some(true, line.data(), line.size(), failure);
    if (!failure && used < line.size()) failure = json::error::extra_data;
    if (failure) {
      throw PolicyError(shown + ":" + std::to_string(number) + ":" + std::to_string(used + 1) + ": " +
                        syntax_problem(line, std::min(used, line.size()), failure));
    }
  }
  if (parser.handler().empty())
    throw PolicyError(shown + ": no content; the least policy is {\"version\": 1}");
  parser.write_some(false, nullptr, 0, failure);
  if (failure) throw PolicyError(shown + ": ends early; a closing brace or bracket is missing");
  return parser.handler().take();
}

}  // namespace sbx
