#pragma once

#include "policy/files/disk.hpp"

namespace sbx {

/// The real file system.
const Disk& host_disk();
/// The path with every link resolved; the part that does not exist stays as it is.
std::string real_path(const std::string& absolute_path);

}  // namespace sbx
