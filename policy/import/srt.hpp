#pragma once

#include <span>
#include <string_view>

#include "policy/import/foreign_rules.hpp"
#include "policy/import/request_rules.hpp"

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

  RequestRules requests{};

  void read(const JsonNode& settings);
  [[nodiscard]] Imported finish();
};

/// For a switch that opens something.
void drop_allowance(const JsonNode& node, SrtReader& reader);
/// For a setting that neither opens nor closes anything here.
void drop_mechanism(const JsonNode& node, SrtReader& reader);

template <RequestRules::Ruling Ruling, bool IsForAllMethods = true>
void read_requests(const JsonNode& node, SrtReader& reader) {
  reader.requests.read(node, Ruling, IsForAllMethods, reader.draft);
}

/// For the switch `enabled`, which sbx does not have.
void read_enabled(const JsonNode& node, SrtReader& reader);

}  // namespace sbx::importing
