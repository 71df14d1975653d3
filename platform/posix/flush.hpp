#pragma once

namespace sbx {

/// As `fsync`, but also through the drive's cache where that alone would stop short.
int flush_to_disk(int file);

}  // namespace sbx
