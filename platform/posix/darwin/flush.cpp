#include "platform/posix/flush.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sbx {

/// Not every file system has the full one.
int flush_to_disk(int file) { return ::fcntl(file, F_FULLFSYNC) == 0 ? 0 : ::fsync(file); }

}  // namespace sbx
