#pragma once

#include <sys/mman.h>
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

inline Fd memory_file(const char* name, std::string_view content = "") {
  Fd file(check(::memfd_create(name, MFD_CLOEXEC), "memfd_create"));
  write_all(file.get(), content);
  return file;
}

}  // namespace sbx
