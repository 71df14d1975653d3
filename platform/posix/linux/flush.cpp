#include "platform/posix/flush.hpp"

#include <unistd.h>

namespace sbx {

int flush_to_disk(int file) { return ::fsync(file); }

}  // namespace sbx
