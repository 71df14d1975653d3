#include "daemon/report/causes.hpp"

#include <algorithm>
#include <tuple>

#include "policy/path.hpp"

namespace sbx {

namespace {

/// Programs name a file by any path, and a host without its port.
bool is_named_in(std::string_view output, const Violation& violation) {
  constexpr std::size_t shortest = 3;
  const std::string name(violation.kind == Kind::file
                             ? base_name(violation.target)
                             : violation.target.substr(0, violation.target.rfind(':')));
  return output.find(name.size() < shortest ? violation.target : name) != std::string_view::npos;
}

}  // namespace

bool opens_a_secret(const Violation& violation) {
  return violation.kind == Kind::file && violation.obstacle == Obstacle::guard &&
         violation.operation == "read" && !violation.target.starts_with("/dev/");
}

std::vector<Refusals> rank_causes(const std::vector<Violation>& violations, std::string_view output) {
  // A program complains of what stops it, and tries it again. It does without much that it would read, and
  // seldom needs what is guarded. What came later was reached in spite of what came earlier.
  std::vector<std::tuple<bool, bool, bool, bool, const Violation*>> ranked;
  ranked.reserve(violations.size());
  for (const Violation& violation : violations) {
    ranked.emplace_back(is_named_in(output, violation),
                        violation.kind != Kind::file || violation.operation != "read",
                        violation.obstacle != Obstacle::guard, violation.count > 1, &violation);
  }
  std::ranges::sort(ranked, std::greater());

  std::vector<Refusals> causes;
  for (const auto& entry : ranked) {
    const Violation* violation = std::get<const Violation*>(entry);
    const auto same = std::ranges::find_if(causes, [&](const Refusals& cause) {
      const auto essence = [](const Violation* one) {
        return std::tie(one->operation, one->rule, one->approval);
      };
      return essence(cause.front()) == essence(violation);
    });
    (same == causes.end() ? causes.emplace_back() : *same).push_back(violation);
  }
  return causes;
}

}  // namespace sbx
