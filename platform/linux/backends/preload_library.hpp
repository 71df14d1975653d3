#pragma once

#include <string_view>

namespace sbx {

/// The bytes of the library that platform/linux/preload makes.
std::string_view preload_library();

}  // namespace sbx
