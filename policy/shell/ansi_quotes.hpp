#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sbx {

/// The bytes that `$'body'` stands for; nothing if they depend on the locale or on bash's release.
std::optional<std::string> decode_ansi_quotes(std::string_view body);

}  // namespace sbx
