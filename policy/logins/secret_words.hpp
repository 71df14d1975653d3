#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

// What the names and values of settings say about them.

/// In lower case: `npmAuthToken` and `NPM_AUTH_TOKEN` have the same three.
std::vector<std::string> words_in(std::string_view key);

bool is_random(std::string_view value);

/// Whether a setting of this name and value is a secret. Where names are not `deliberate`, as in a file of a
/// tool that nobody has listed, an ordinary word is none.
bool is_secret_setting(std::string_view key, std::string_view value, bool deliberate);

/// The name in `$NAME`, `${NAME}` or `${env.NAME}`; empty if the value is something else.
std::string variable_named_by(std::string_view value);

/// If the key names a server's address, its other words: `acme` for `ACME_API_URL`.
std::optional<std::vector<std::string>> subject_of_address(std::string_view key);

bool is_about_a_database(std::string_view key);
/// Whether an app uses this only to sign or encrypt its own data.
bool is_apps_own_key(std::string_view key);

}  // namespace sbx
