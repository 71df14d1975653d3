#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

// Writing a whole file in one step, since another program may read it at any time. A failure leaves what was
// there, and no draft.
namespace sbx {

struct Placing {
  bool may_replace = true;
  std::optional<mode_t> mode{};  ///< Without one, the umask decides.
  bool lasting = false;          ///< Whether it must be whole after a power cut too, which takes time.
};

/// A link at that name is replaced. Errors start with `doing`.
void put_file_in(int directory, const std::string& name, std::string_view text, const Placing& placing,
                 const std::string& doing);
/// For settings, which must last. A link, as into a folder of dotfiles, stays one.
void put_file(const std::string& path, std::string_view text, bool may_replace, mode_t mode = 0600);

}  // namespace sbx
