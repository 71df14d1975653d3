#include "tests/bench/work.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::bench {
namespace {

/// By its path, because Codex puts a build of its own on the PATH.
constexpr const char* rg = "/usr/bin/rg";
constexpr std::int64_t gibibyte = std::int64_t{1} << 30U;

/// Several hundred headers and little code, so that opening files weighs more than it usually does.
constexpr std::string_view source = R"(#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

int main() {
  std::map<std::string, int> counts;
  for (std::string word; std::cin >> word;) ++counts[word];
  std::vector<std::pair<std::string, int>> rows(counts.begin(), counts.end());
  std::ranges::sort(rows, {}, &std::pair<std::string, int>::second);
  for (const auto& [word, count] : rows) std::cout << count << ' ' << word << '\n';
}
)";

/// As an agent looks around, edits a file and checks it.
std::vector<Words> task() {
  const std::string search = rg;
  std::vector<Words> commands;
  for (const std::string& text : Words{
           "ls -la",
           "git log --oneline -5",
           "git status --short",
           "ls boost/asio",
           "find boost/asio -name '*socket*'",
           search + " -n 'class io_context' boost/asio",
           "sed -n 1,120p boost/asio/io_context.hpp",
           search + " -l BOOST_VERSION boost/config",
           "cat boost/version.hpp",
           "cp small.cpp out/small.cpp",
           "sed -i s/hello/goodbye/ out/small.cpp",
           "g++ -o out/small out/small.cpp",
           "out/small",
           "python3 -c 'import json; print(json.dumps([1]))'",
           "node -e 'console.log(JSON.stringify([1]))'",
           "git diff --stat",
       })
    commands.push_back({"bash", "-c", text});
  return commands;
}

void write_to_disk(const Stage& stage) {
  check(::syncfs(open_file(stage.workspace(), O_RDONLY).get()), "syncfs");
}

}  // namespace

const std::vector<Work>& works() {
  const Words search{rg, "-c", "BOOST_NOEXCEPT", "."};
  // Without -m, landstrip fails: it answers futimens with EIO.
  const Words unpack{"tar", "-xmf", "../tree.tar", "-C", "out"};
  const Words print{
      "bash", "-c",
      "yes 'a line of ordinary output, about as long as a compiler writes' 2> /dev/null | head -c " +
          std::to_string(gibibyte)};
  static const std::vector<Work> all{
      {"start", "`bash -c true`", {{"bash", "-c", "true"}}, 3, 30, Goal::fastest},
      {"task", "A task of 16 commands", task(), 1.2, 55},
      {"compile",
       "Compile one C++ file",
       {{"g++", "-std=c++20", "-O2", "-c", "words.cpp", "-o", "out/words.o"}},
       1.05,
       90},
      {"git", "`git status`", {{"git", "status"}}, 1.2, 15},
      {"rg", "`rg` over the tree", {search}, 1.2, 20},
      {"rg-hidden",
       "The same, beside a hidden `.env`",
       {search},
       1.3,
       5,
       Goal::multiple,
       R"({"filesystem": {"denyRead": [".env"]}})"},
      // Without the library, a program takes the path of a static one.
      {"rg-static",
       "The same, as a static program",
       {followed_by({"env", "-u", "LD_PRELOAD"}, search)},
       3,
       5,
       Goal::multiple,
       "{}"},
      {"unpack", "Unpack the tree", {unpack}, 3, 50},
      {"output", "1 GiB to standard output", {print}, 1.1, 35, Goal::multiple, "", gibibyte},
  };
  return all;
}

void plant_tree(const Stage& stage) {
  if (!std::filesystem::exists("/usr/include/boost"))
    throw std::runtime_error("/usr/include/boost is missing");
  stage.run({"tar", "-chf", "../tree.tar", "-C", "/usr/include", "boost"});
  stage.run({"tar", "-xf", "../tree.tar"});
  write_file("words.cpp", source);
  write_file("small.cpp", "#include <cstdio>\nint main() { std::puts(\"hello\"); }\n");
  write_file(".gitignore", "/out\n");
  write_file(stage.home() + "/.gitconfig",
             "[user]\nname = bench\nemail = bench@bench.test\n[init]\ndefaultBranch = main\n"
             "[maintenance]\nauto = false\n[gc]\nauto = 0\n");
  stage.run({"git", "init", "--quiet"});
  // Straight into one pack, as a clone has it.
  stage.run({"git", "-c", "core.bigFileThreshold=1", "-c", "core.compression=0", "add", "."});
  stage.run({"git", "commit", "--quiet", "--message", "Add Boost's headers"});
  write_to_disk(stage);
}

void clear_up(const Stage& stage) {
  const std::string out = stage.workspace() + "/out";
  const bool was_unpacked = std::filesystem::exists(out + "/boost");
  // The folder stays, so that the workspace's own listing does not change between runs.
  std::filesystem::create_directory(out);
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, out))
    std::filesystem::remove_all(out + "/" + entry.name);
  if (was_unpacked) write_to_disk(stage);
  // What a sandbox does after its command has returned must not fall on the next one's turn.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace sbx::bench
