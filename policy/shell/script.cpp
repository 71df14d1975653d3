#include "policy/shell/script.hpp"

namespace sbx {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 20U;
constexpr std::size_t most_charged = 4 * most_bytes;
constexpr std::size_t most_levels = 64;
constexpr std::size_t most_commands = 10'000;
constexpr std::size_t most_doubts = 100;

[[noreturn]] void refuse_size(const std::string& cause) {
  throw Unreadable(cause + "; put it in a file and run that");
}

}  // namespace

Unbalanced::Unbalanced(std::string_view what)
    : Unreadable("it has an unbalanced " + std::string(what) + "; give it its partner, or quote it") {}

Script::Level::Level(Script& script) : script_(script) {
  if (script.depth_ == most_levels) refuse_size("it is nested more than 64 levels deep");
  ++script.depth_;
}

void Script::admit(std::string_view text) {
  admitted_ += text.size();
  if (admitted_ > most_bytes) refuse_size("it is longer than 1 MiB");
  if (text.find('\0') != std::string_view::npos) {
    throw Unreadable("it has a NUL byte, which no command can hold; remove it");
  }
}

void Script::charge(std::size_t bytes) {
  charged_ += bytes;
  if (charged_ > most_charged) refuse_size("its nested parts add up to more than 4 MiB");
}

void Script::count_command() {
  if (++command_count_ > most_commands) refuse_size("it has more than 10,000 simple commands");
}

std::string_view Script::keep(std::string text) { return texts_.emplace_back(std::move(text)); }

void Script::doubt(std::string_view source, std::string_view reason, bool has_value) {
  if (doubts.size() < most_doubts || has_value) doubts.push_back({source, reason, has_value});
}

}  // namespace sbx
