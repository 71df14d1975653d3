#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "platform/terminal/escape_filter.hpp"
#include "protocol/messages/output_shape.hpp"

namespace sbx {

/// Makes a stream of bytes fit for a model: UTF-8 without terminal escapes, and only its head and its tail.
/// Its memory depends on the limits alone, and its result not on how the stream was divided.
class OutputShaper {
 public:
  struct Shaped {
    std::string text;  ///< Within all three limits, the marks of its cuts included.
    OutputCuts cuts;
  };

  /// The limits are at least 3 lines, 40 characters and 200 bytes.
  explicit OutputShaper(const OutputLimits& limits);

  void add(std::string_view bytes);
  Shaped finish();

 private:
  struct Line {
    std::uint32_t size;  ///< As it is kept, with its newline.
    std::uint32_t mark;  ///< Where the mark of its cut is; 0 if it is whole.
  };
  /// Lines end to end, so that keeping one allocates nothing.
  struct Lines {
    std::string text;
    std::vector<Line> lines;
  };

  void add_plain(std::string_view plain);
  void extend_line(std::string_view part);
  void end_line();
  void keep(std::string_view line, std::uint32_t mark);
  void trim_tail(std::size_t lines, std::size_t bytes);
  void squeeze(Lines& single, std::size_t bytes) const;
  void share_limits();

  std::size_t most_lines_;
  std::size_t most_characters_;
  std::size_t most_bytes_;
  EscapeFilter filter_;
  std::string plain_;
  std::string line_;  ///< The one being written; only its two ends if it is very long.
  std::size_t line_size_ = 0;
  bool returned_ = false;  ///< A carriage return came last.
  std::string shortened_;
  Lines head_;
  Lines tail_;
  std::size_t total_bytes_ = 0;
  std::size_t total_lines_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace sbx
