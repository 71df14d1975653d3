#include "daemon/report/walks.hpp"

#include <algorithm>
#include <array>

#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

bool has_recursive_option(const std::string& command, std::string_view letters) {
  return std::ranges::any_of(split(command, ' '), [&](const std::string& word) {
    return word == "--recursive" || (word.starts_with('-') && !word.starts_with("--") &&
                                     word.find_first_of(letters) != std::string::npos);
  });
}

bool is_read_by_a_walker(const Violation& violation, const std::string& command) {
  constexpr std::array walkers{"find", "bfs", "fd", "fdfind", "rg", "ag", "ugrep", "du", "tree"};
  if (violation.kind != Kind::file || violation.operation != "read") return false;
  return contains(walkers, violation.program) ||
         (violation.program == "ls" && has_recursive_option(command, "R")) ||
         (violation.program == "grep" && has_recursive_option(command, "rR"));
}

}  // namespace

bool is_passed_by_a_walk(const Violation& violation, const std::string& command) {
  return is_read_by_a_walker(violation, command) && host_disk().is_directory(violation.target);
}

bool only_walks(const std::vector<Violation>& violations, const std::string& command) {
  return std::ranges::all_of(violations,
                             [&](const Violation& one) { return is_read_by_a_walker(one, command); }) &&
         std::ranges::any_of(violations,
                             [&](const Violation& one) { return is_passed_by_a_walk(one, command); });
}

}  // namespace sbx
