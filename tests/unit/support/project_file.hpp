#pragma once

#include <fcntl.h>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"

namespace sbx {

/// CMake links `fixtures` and `docs` into the folder of the test program.
inline std::string project_path(std::string_view name) { return child_path(program_directory(), name); }

inline std::string project_file(std::string_view name) {
  return read_all(open_file(project_path(name), O_RDONLY).get());
}

}  // namespace sbx
