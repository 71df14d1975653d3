// That neither many rules nor a large workspace cost time.

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>

#include "policy/files/file_rules.hpp"
#include "policy/path.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/growth.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

constexpr std::size_t sample_paths = 1000;

/// Half of the shapes have wildcards. `#` is the rule's number, and each shape has a path that it matches.
constexpr auto shapes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"/home/u/work/project-#", "/home/u/work/project-#/src/main.c"},
    {"/home/u/app/src/module-#/generated", "/home/u/app/src/module-#/generated/a.h"},
    {"/srv/data/set-#", "/srv/data/set-#/part/0001"},
    {"/home/u/app/**/*.kind#", "/home/u/app/src/deep/file.kind#"},
    {"/home/u/logs/job-#-*", "/home/u/logs/job-#-today/out.txt"},
    {"/home/u/work/*/secret-#", "/home/u/work/other/secret-#"},
});

std::string numbered(std::string_view shape, std::size_t number) {
  return std::string(shape).replace(shape.find('#'), 1, std::to_string(number));
}

class Decisions {
 public:
  explicit Decisions(std::size_t count) {
    std::vector<FileRule> list{{"/", Effect::allow, Access::read},
                               {"/home/u/app", Effect::allow, Access::write}};
    for (std::size_t number = 0; number < count; ++number) {
      const auto& [pattern, path] = shapes.at(number % shapes.size());
      list.push_back({numbered(pattern, number), number % 5 < 2 ? Effect::allow : Effect::deny, Access::write,
                      Rank::ordinary, Layer::user});
    }
    for (std::size_t sample = 0; sample < sample_paths; ++sample) {
      const std::size_t number = sample * 7919 % count;
      paths_.push_back(numbered(shapes.at(number % shapes.size()).second, number));
    }
    rules_ = FileRules(std::move(list));
  }

  void make() const {
    for (const std::string& path : paths_) std::ignore = rules_.decide(path, Access::write);
  }

 private:
  FileRules rules_;
  Words paths_;
};

/// The rules of `Decisions`, as a policy file.
std::string policy_with(std::size_t rules) {
  json::array allowed;
  json::array denied;
  for (std::size_t number = 0; number < rules; ++number)
    (number % 5 < 2 ? allowed : denied)
        .emplace_back(numbered(shapes.at(number % shapes.size()).first, number));
  return json_line(
      json::object{{"filesystem", json::object{{"allowWrite", allowed}, {"denyWrite", denied}}}});
}

std::string make_repository(const Stage& stage, std::string_view name) {
  std::string tree = child_path(stage.home(), name);
  write_file(tree + "/.git/HEAD", "ref: refs/heads/main\n");
  std::filesystem::create_directory(tree + "/.git/objects");
  return tree;
}

std::string with_files(const std::string& tree, int count) {
  for (int number = 0; number < count; ++number)
    write_file(tree + "/src/" + std::to_string(number / 100) + "/" + std::to_string(number) + ".c", "");
  return tree;
}

std::string with_work_trees(const std::string& tree, int count) {
  for (int number = 0; number < count; ++number) {
    const std::string pointer = tree + "/.worktrees/" + std::to_string(number) + "/.git";
    const std::string record = tree + "/.git/worktrees/" + std::to_string(number);
    write_file(pointer, "gitdir: " + record + "\n");
    write_file(record + "/commondir", "../..\n");
    write_file(record + "/gitdir", pointer + "\n");
  }
  return tree;
}

}  // namespace

std::vector<Figure> decision(const Stage& /*stage*/) {
  const Decisions few(1000);
  const Decisions many(10000);
  const auto [few_ms, many_ms] = compare(200, [&] { few.make(); }, [&] { many.make(); });
  const auto figure = [](const char* what, double milliseconds, double target) {
    const double each = milliseconds * 1000 / sample_paths;
    return Figure{
        what, "", "", quantity(each, 2, "us"), quantity(target, 0, "us"), standing_of(each < target)};
  };
  return {figure("1,000 rules", few_ms, 2), figure("10,000 rules", many_ms, 4)};
}

std::vector<Figure> workspace_size(const Stage& stage) {
  const auto start_in = [&](const std::string& tree) {
    return
        [&stage, command = stage.sbxctl({"run", "--workspace", tree, "--", "true"})] { stage.run(command); };
  };
  const std::string tiny = make_repository(stage, "tiny");
  const auto figure = [&](const char* what, const std::string& tree) {
    const auto [small, large] = compare(100, start_in(tiny), start_in(tree));
    return Figure{what,
                  "",
                  quantity(large, 2, "ms"),
                  quantity(large / small, 2, "x tiny"),
                  "1.2 x",
                  standing_of(large / small <= 1.2)};
  };
  const Comparison alone = compare(100, [&] { stage.run({"true"}); }, start_in(tiny));
  std::vector<Figure> figures{
      {"true, tiny workspace", quantity(alone.bare, 2, "ms"), quantity(alone.confined, 2, "ms"), ""},
      figure("true, 30,000 files", with_files(make_repository(stage, "30000"), 30000)),
      figure("true, 300 work trees", with_work_trees(make_repository(stage, "trees"), 300))};
  with_files(make_repository(stage, "3000"), 3000);
  const auto in_tree = [&](SideDaemon& /*daemon*/, int files) {
    return Probe{.options = {"--workspace", child_path(stage.home(), std::to_string(files))}};
  };
  std::ranges::move(growth(stage, "files", 3000, in_tree), std::back_inserter(figures));
  return figures;
}

std::vector<Figure> rules_growth(const Stage& stage) {
  return growth(stage, "rules", 100, [&](SideDaemon& /*daemon*/, int rules) {
    const std::string file = stage.home() + "/" + std::to_string(rules) + ".json";
    write_file(file, policy_with(static_cast<std::size_t>(rules)));
    return Probe{.options = {"--policy", file}};
  });
}

}  // namespace sbx::bench
