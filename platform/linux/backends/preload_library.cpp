#include "platform/linux/backends/preload_library.hpp"

#include <cstddef>

namespace sbx {

// The compiler runs in the build's folder.
__asm__(R"(.pushsection .rodata
sbx_preload_begin: .incbin "libpreload.so"
sbx_preload_end:
.popsection)");
extern "C" __attribute__((visibility("hidden"))) const char sbx_preload_begin, sbx_preload_end;

std::string_view preload_library() {
  return {&sbx_preload_begin, reinterpret_cast<std::size_t>(&sbx_preload_end) -
                                  reinterpret_cast<std::size_t>(&sbx_preload_begin)};
}

}  // namespace sbx
