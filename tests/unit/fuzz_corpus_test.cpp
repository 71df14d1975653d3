#include "tests/catch.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/support/project_file.hpp"

namespace sbx {
namespace {

TEST_CASE("each fuzz target keeps its invariants on its corpus", "[fuzz]") {
  CHECK(list_directory(AT_FDCWD, project_path("fixtures/fuzz")).size() == fuzz::targets.size());
  for (const fuzz::Target& target : fuzz::targets) {
    const std::string folder = child_path("fixtures/fuzz", target.name);
    for (const DirectoryEntry& file : list_directory(AT_FDCWD, project_path(folder))) {
      const std::string path = child_path(folder, file.name);
      CAPTURE(path);
      bool accepted = false;
      CHECK_NOTHROW(accepted = target.check(project_file(path)));
      // A seed that the parser has come to refuse leads the fuzzer nowhere.
      CHECK((accepted || file.name.starts_with("found-")));
    }
  }
}

}  // namespace
}  // namespace sbx
