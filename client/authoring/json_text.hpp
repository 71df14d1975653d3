#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

struct Insertion {
  std::size_t offset;
  std::string text;
};

/// Finds places in the text of a file that `parse_json_file` accepts; the parser keeps only lines. A
/// container is known by the offset of its opening bracket. It views the text, which must outlive it.
class JsonText {
 public:
  using Lines = std::vector<std::string>;
  /// The members of an object or the items of a list, each without its comma.
  using Entries = std::vector<Lines>;

  struct Entry {
    std::size_t begin;
    std::size_t value;  ///< After the key, in an object.
    std::size_t end;    ///< Before the comma.
  };

  explicit JsonText(std::string_view text);

  [[nodiscard]] std::size_t root() const;
  [[nodiscard]] std::vector<Entry> entries(std::size_t container) const;
  /// Where the value of a member begins.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t object, const std::string& key) const;

  /// On lines of their own at the container's start, where no line that is there needs a new comma.
  [[nodiscard]] Insertion insert(std::size_t container, const Entries& entries) const;
  /// The text with a new first entry, indented as the file is. `without` gives the old text back exactly.
  [[nodiscard]] std::string with(std::size_t container, const Lines& entry) const;
  /// The text with another value in that entry.
  [[nodiscard]] std::string replaced(std::size_t container, std::size_t index, std::string_view value) const;
  /// The text without that entry and its comma. The comments around it stay.
  [[nodiscard]] std::string without(std::size_t container, std::size_t index) const;

  static Lines with_commas(const Entries& entries, bool more_follow);
  /// An object or a list, after its key unless that is empty.
  static Lines member(const std::string& key, std::string_view brackets, const Entries& entries);

 private:
  [[nodiscard]] std::size_t skip_blank(std::size_t at) const;
  /// Any character outside a string counts as a token.
  [[nodiscard]] std::size_t token_end(std::size_t at) const;
  [[nodiscard]] std::size_t next(std::size_t at) const { return skip_blank(token_end(at)); }
  [[nodiscard]] Entry entry_at(std::size_t begin) const;
  [[nodiscard]] std::string indent_at(std::size_t at) const;
  /// Where the next line begins, if at most a comment follows the bracket on its own.
  [[nodiscard]] std::optional<std::size_t> line_after(std::size_t container) const;

  std::string_view text_;
  std::string newline_;
};

}  // namespace sbx
