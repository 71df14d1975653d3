#pragma once

#include <span>
#include <string_view>

#include "policy/import/foreign_rules.hpp"

// sandbox-runtime's keys, on which Claude Code's and tau-all-agent's settings build.
namespace sbx::importing {

struct SrtReader;

struct SrtKey {
  std::string_view path;  ///< From the top of the sandbox's settings.
  void (*read)(const JsonNode&, SrtReader&);
};

struct SrtReader {
  Draft draft;
  PathSyntax syntax = PathSyntax::globs;
  std::span<const SrtKey> extra_keys;  ///< Those that another tool adds.
  const JsonNode* allowed_domains = nullptr;

  void read(const JsonNode& settings);
};

/// For the switch `enabled`, which sbx does not have.
void read_enabled(const JsonNode& node, SrtReader& reader);

}  // namespace sbx::importing
