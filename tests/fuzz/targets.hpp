#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>

// What `./dev fuzz` runs, and the unit tests replay. Each target takes any bytes, and returns whether its
// parser accepted them. It throws if an invariant breaks, which includes any error that the parser does not
// document.
namespace sbx::fuzz {

bool frames(std::string_view input);
bool supervision(std::string_view input);
bool logs(std::string_view input);
bool policies(std::string_view input);
bool patterns(std::string_view input);
bool shell(std::string_view input);
bool repositories(std::string_view input);
bool screen(std::string_view input);
bool proxy(std::string_view input);
bool chunks(std::string_view input);
bool socks(std::string_view input);
bool dns(std::string_view input);
bool tls(std::string_view input);
bool urls(std::string_view input);
bool settings(std::string_view input);
bool logins(std::string_view input);
bool agents(std::string_view input);

struct Target {
  std::string_view name;  ///< Also that of its corpus in tests/fixtures/fuzz.
  bool (*check)(std::string_view);
};

constexpr auto targets = std::to_array<Target>({{"frames", frames},
                                                {"agents", agents},
                                                {"supervision", supervision},
                                                {"logs", logs},
                                                {"policies", policies},
                                                {"patterns", patterns},
                                                {"shell", shell},
                                                {"repositories", repositories},
                                                {"screen", screen},
                                                {"proxy", proxy},
                                                {"chunks", chunks},
                                                {"socks", socks},
                                                {"dns", dns},
                                                {"tls", tls},
                                                {"urls", urls},
                                                {"settings", settings},
                                                {"logins", logins}});

inline void expect(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

/// What `parse` returns; nothing if it refuses with the one error that it may throw.
template <typename Refusal, typename Parse>
auto unless(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

}  // namespace sbx::fuzz
