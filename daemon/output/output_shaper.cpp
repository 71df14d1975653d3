#include "daemon/output/output_shaper.hpp"

#include <algorithm>

#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view cut_mark = "[...]";
/// Enough for the line between head and tail, whatever its count.
constexpr std::size_t gap_bytes = 44;
constexpr std::size_t slice_bytes = 16'384;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view start_of(std::string_view text, std::size_t characters, std::size_t bytes) {
  std::size_t size = 0;
  for (const std::size_t most = std::min(bytes, text.size()); size < most; ++size) {
    if (starts_character(text[size]) && characters-- == 0) break;
  }
  while (size < text.size() && !starts_character(text[size])) --size;
  return text.substr(0, size);
}

std::string_view end_of(std::string_view text, std::size_t characters, std::size_t bytes) {
  std::size_t from = text.size();
  for (const std::size_t least = from - std::min(bytes, from); from > least && characters > 0;) {
    if (starts_character(text[--from])) --characters;
  }
  while (from < text.size() && !starts_character(text[from])) ++from;
  return text.substr(from);
}

/// Writes the start of `front`, the mark and the end of `back`, and returns where the mark is.
std::uint32_t shorten(std::string_view front, std::string_view back, std::size_t characters,
                      std::size_t bytes, std::string& line) {
  const std::size_t newline = back.ends_with('\n') ? 1 : 0;
  characters -= cut_mark.size();
  bytes -= cut_mark.size();
  line = start_of(front, characters - (characters / 2), bytes / 2);
  const std::size_t mark = line.size();
  line += cut_mark;
  line += end_of(back, (characters / 2) + newline, bytes / 2);
  return static_cast<std::uint32_t>(mark);
}

}  // namespace

OutputShaper::OutputShaper(const OutputLimits& limits)
    : most_lines_(static_cast<std::size_t>(limits.lines)),
      most_characters_(static_cast<std::size_t>(limits.line_length)),
      most_bytes_(static_cast<std::size_t>(limits.bytes)) {}

void OutputShaper::add(std::string_view bytes) {
  total_bytes_ += bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += slice_bytes) {
    plain_.clear();
    filter_.add(bytes.substr(at, slice_bytes), plain_);
    std::string_view plain = plain_;
    for (std::size_t end = plain.find('\r'); end != std::string_view::npos; end = plain.find('\r')) {
      add_plain(plain.substr(0, end));
      returned_ = true;
      plain.remove_prefix(end + 1);
    }
    add_plain(plain);
  }
}

void OutputShaper::add_plain(std::string_view plain) {
  if (plain.empty()) return;
  // Only new text wipes the line, so that CRLF is a newline and a progress bar keeps its last state.
  if (returned_ && plain.front() != '\n') {
    line_.clear();
    line_size_ = 0;
  }
  returned_ = false;
  const std::size_t surely_fits = std::min(most_characters_, most_bytes_);
  for (std::size_t end = plain.find('\n'); end != std::string_view::npos; end = plain.find('\n')) {
    const std::string_view part = plain.substr(0, end + 1);
    plain.remove_prefix(part.size());
    if (line_.empty() && part.size() <= surely_fits) {
      text_bytes_ += part.size();
      keep(part, 0);
    } else {
      extend_line(part);
      end_line();
    }
  }
  extend_line(plain);
}

void OutputShaper::extend_line(std::string_view part) {
  line_ += part;
  line_size_ += part.size();
  // No line that fits is longer than this, so neither end of a shortened one reaches the seam.
  const std::size_t end_size = std::min((4 * most_characters_) + 1, most_bytes_);
  if (line_.size() > 3 * end_size) line_.erase(end_size, line_.size() - (2 * end_size));
}

void OutputShaper::end_line() {
  const std::size_t characters = most_characters_ + (line_.ends_with('\n') ? 1 : 0);
  if (line_size_ <= std::min(most_bytes_, 4 * characters) && count_characters(line_) <= characters) {
    keep(line_, 0);
  } else {
    const std::uint32_t mark = shorten(line_, line_, most_characters_, most_bytes_, shortened_);
    keep(shortened_, mark);
  }
  text_bytes_ += line_size_;
  line_.clear();
  line_size_ = 0;
}

void OutputShaper::keep(std::string_view line, std::uint32_t mark) {
  const bool head_has_room = tail_.lines.empty() && head_.lines.size() < most_lines_ / 2 &&
                             head_.text.size() + line.size() <= (most_bytes_ - gap_bytes) / 2;
  Lines& part = total_lines_++ == 0 || head_has_room ? head_ : tail_;
  part.text += line;
  part.lines.push_back({static_cast<std::uint32_t>(line.size()), mark});
  // Trimming only at twice the limits makes its cost constant for each line.
  if (tail_.lines.size() > 2 * most_lines_ || tail_.text.size() > 2 * most_bytes_) {
    trim_tail(most_lines_, most_bytes_);
  }
}

/// The last line always stays.
void OutputShaper::trim_tail(std::size_t lines, std::size_t bytes) {
  std::size_t dropped = 0;
  std::size_t dropped_bytes = 0;
  while (dropped + 1 < tail_.lines.size() &&
         (tail_.lines.size() - dropped > lines || tail_.text.size() - dropped_bytes > bytes)) {
    dropped_bytes += tail_.lines[dropped++].size;
  }
  tail_.text.erase(0, dropped_bytes);
  tail_.lines.erase(tail_.lines.begin(), tail_.lines.begin() + static_cast<std::ptrdiff_t>(dropped));
}

/// A part that is still over its share is a single line.
void OutputShaper::squeeze(Lines& single, std::size_t bytes) const {
  if (single.text.size() <= bytes) return;
  const std::string text = std::move(single.text);
  Line& line = single.lines.front();
  std::string_view front = text;
  std::string_view back = text;
  if (line.mark != 0) {
    front = front.substr(0, line.mark);
    back.remove_prefix(line.mark + cut_mark.size());
  }
  single.text = {};
  line.mark = shorten(front, back, most_characters_, bytes, single.text);
  line.size = static_cast<std::uint32_t>(single.text.size());
}

void OutputShaper::share_limits() {
  const std::size_t room = most_bytes_ - gap_bytes;
  trim_tail(most_lines_ - 1 - head_.lines.size(), room - std::min(head_.text.size(), room / 2));
  squeeze(head_, room - std::min(tail_.text.size(), room - (room / 2)));
  squeeze(tail_, room - head_.text.size());
}

OutputShaper::Shaped OutputShaper::finish() {
  plain_.clear();
  filter_.finish(plain_);
  add_plain(plain_);
  if (!line_.empty()) end_line();
  const auto omitted = [this] { return total_lines_ - head_.lines.size() - tail_.lines.size(); };
  if (omitted() > 0 || total_lines_ > most_lines_ || head_.text.size() + tail_.text.size() > most_bytes_) {
    share_limits();
  }
  const auto is_cut = [](const Line& line) { return line.mark != 0; };
  const auto shortened =
      std::ranges::count_if(head_.lines, is_cut) + std::ranges::count_if(tail_.lines, is_cut);
  const std::size_t shown_bytes =
      head_.text.size() + tail_.text.size() - (static_cast<std::size_t>(shortened) * cut_mark.size());
  const std::string gap = omitted() > 0 ? "[sbx] " + counted(omitted(), "line") + " left out\n" : "";
  return {head_.text + gap + tail_.text,
          {.total_bytes = static_cast<std::int64_t>(total_bytes_),
           .total_lines = static_cast<std::int64_t>(total_lines_),
           .omitted_lines = static_cast<std::int64_t>(omitted()),
           .shortened_lines = shortened,
           .omitted_bytes = static_cast<std::int64_t>(text_bytes_ - shown_bytes)}};
}

}  // namespace sbx
