#include "daemon/report/output_heuristics.hpp"

#include <algorithm>
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t tail_bytes = 16384;
/// Each costs a look at the disk.
constexpr std::size_t max_judged = 64;

/// What a back end means by an error.
enum class Sign : std::uint8_t { read_only, pinned, closed, refused, absent };

constexpr auto phrases = std::to_array<std::pair<std::string_view, Sign>>({
    {"read-only file system", Sign::read_only},
    {"erofs", Sign::read_only},
    {"resource busy", Sign::pinned},
    {"ebusy", Sign::pinned},
    {"permission denied", Sign::closed},
    {"eacces", Sign::closed},
    {"operation not permitted", Sign::refused},
    {"eperm", Sign::refused},
    {"no such file or directory", Sign::absent},
    {"enoent", Sign::absent},
});

Words quoted_in(std::string_view line) {
  constexpr auto quotes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"'", "'"}, {"\"", "\""}, {"`", "`"}, {"\u2018", "\u2019"}});
  Words found;
  for (const auto& [open, close] : quotes) {
    for (std::size_t at = line.find(open); at != std::string_view::npos;) {
      // As in "can't".
      const bool is_in_word = at > 0 && std::isalpha(static_cast<unsigned char>(line[at - 1])) != 0;
      const std::size_t start = at + open.size();
      const std::size_t end = is_in_word ? at : line.find(close, start);
      if (end == std::string_view::npos) break;
      if (end > start) found.emplace_back(line.substr(start, end - start));
      at = line.find(open, end + close.size());
    }
  }
  return found;
}

/// As in `cat: a/b: Permission denied` and `sh: 1: cannot create /a b: Read-only file system`.
Words unquoted_in(std::string_view line, std::size_t phrase) {
  std::string_view before = line.substr(0, phrase);
  if (before.ends_with(": ")) {
    before.remove_suffix(2);
    const std::size_t colon = before.rfind(": ");
    const std::string_view part = before.substr(colon == std::string_view::npos ? 0 : colon + 2);
    const std::size_t absolute = part.starts_with('/') ? 0 : part.find(" /");
    if (absolute != std::string_view::npos) return {std::string(trim(part.substr(absolute)))};
    if (colon != std::string_view::npos && !part.empty())
      return {std::string(part.substr(part.rfind(' ') + 1))};
  }
  Words found = split(line, ' ');
  std::erase_if(found, [](const std::string& word) { return !word.starts_with('/'); });
  for (std::string& word : found) word.erase(word.find_last_not_of(":;,.)") + 1);
  return found;
}

std::string program_in(std::string_view line) {
  const std::size_t colon = line.find(": ");
  const std::string_view name = line.substr(0, colon == std::string_view::npos ? 0 : colon);
  const bool is_a_program = name.size() < 64 && name.find_first_of(" [(") == std::string_view::npos &&
                            !contains(std::array{"error", "fatal", "warning"}, name) &&
                            lower_case(name) == name;
  return is_a_program ? std::string(name.substr(name.rfind('/') + 1)) : "";
}

std::optional<Violation> judge(const std::string& path, Sign sign, std::string_view line,
                               const FileRules& rules, const Disk& disk) {
  const bool removes =
      sign == Sign::pinned || holds_one_of(line, {"remove", "unlink", "delete", "rmdir", "rm: "});
  const std::string target = removes ? real_entry(disk, path) : follow_links(disk, path).target;
  const bool exists = disk.exists(target);
  const FileRules::Place place = rules.at(target);
  const bool is_hidden = !place.decide(Access::read).allowed;
  // A read-only mount has an error of its own, so these others are the kernel's unless the path is hidden.
  if ((sign == Sign::closed && !is_hidden) || (sign == Sign::absent && (!is_hidden || !exists)))
    return std::nullopt;
  Access access = removes ? Access::remove : Access::write;
  if (is_hidden && !removes && sign != Sign::read_only && !holds_one_of(line, {"creat", "touch"})) {
    if (!exists) return std::nullopt;
    access = Access::read;
  }
  const Decision decision = place.decide(access);
  return decision.allowed ? std::nullopt : std::optional(file_violation(target, decision));
}

}  // namespace

void OutputTail::add(Stream stream, std::string_view bytes) {
  std::string& tail = streams_.at(static_cast<std::size_t>(stream));
  if (bytes.size() >= tail_bytes) tail.clear();
  tail += bytes.substr(bytes.size() - std::min(bytes.size(), tail_bytes));
  if (tail.size() > 2 * tail_bytes) tail.erase(0, tail.size() - tail_bytes);
}

std::string OutputTail::text() const {
  const auto end_of = [](const std::string& tail) {
    return tail.substr(tail.size() - std::min(tail.size(), tail_bytes));
  };
  return end_of(streams_[1]) + "\n" + end_of(streams_[0]);
}

std::vector<Violation> guess_refusals(std::string_view output, const std::string& directory,
                                      const Policy& policy, const Disk& disk) {
  std::vector<Violation> guesses;
  const Words lines = split(output, '\n');
  std::size_t judged = 0;
  for (std::size_t row = 0; row < lines.size(); ++row) {
    const std::string line = lower_case(lines[row]);
    const auto* phrase =
        std::ranges::find_if(phrases, [&](const auto& one) { return holds_one_of(line, {one.first}); });
    if (phrase == phrases.end()) continue;
    Words paths = quoted_in(lines[row]);
    if (paths.empty()) paths = unquoted_in(lines[row], line.find(phrase->first));
    // Rust's and Java's programs give the cause a few lines below the path.
    for (std::size_t above = 1; paths.empty() && above <= std::min<std::size_t>(row, 3); ++above)
      paths = quoted_in(lines[row - above]);
    // The last is where a copy or a move was going.
    for (auto path = paths.rbegin(); path != paths.rend() && judged < max_judged; ++path) {
      ++judged;
      if (path->empty() || path->size() > 4096 || contains(*path, '\0')) continue;
      try {
        auto guess = judge(absolute_path(directory, *path), phrase->second, line, policy.files, disk);
        if (!guess) continue;
        guess->program = program_in(lines[row]);
        guess->evidence = Evidence::output;
        guesses.push_back(std::move(*guess));
        break;
      } catch (const PolicyError&) {
        continue;
      }
    }
  }
  return guesses;
}

bool tells_of_own_sandbox(std::string_view output) {
  return holds_one_of(output,
                      {"sandbox_apply: Operation not permitted", "sandbox_init: Operation not permitted",
                       "sandbox initialization failed", "bwrap: No permissions to creat",
                       "bwrap: Creating new namespace failed", "unshare failed: Operation not permitted",
                       "No usable sandbox!", "Failed to move to new namespace",
                       "cannot clone: Operation not permitted", "LandlockRestrict"});
}

}  // namespace sbx
