#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx {

struct MountEntry {
  std::string point;
  bool is_part;  ///< It shows only a part of its file system, as a bind mount of one file does.
};

/// From the text of /proc/PID/mountinfo.
std::vector<MountEntry> read_mount_table(std::string_view text);

}  // namespace sbx
