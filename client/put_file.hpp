#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace sbx {

/// In one step, since another program may read it at any time. A link, as into a folder of dotfiles, stays
/// one.
void put_file(const std::string& path, std::string_view text, bool may_replace, mode_t mode = 0600);

}  // namespace sbx
