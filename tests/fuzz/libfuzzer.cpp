// libFuzzer's entry points. SBX_FUZZ_TARGET names the target.

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <random>

#include "policy/text.hpp"
#include "protocol/rpc/json.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace sbx::fuzz {
namespace {

using Random = std::minstd_rand;

const Target& chosen_target() {
  const char* const name = std::getenv("SBX_FUZZ_TARGET");
  const auto* const found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
  expect(found != targets.end(), "set SBX_FUZZ_TARGET to the name of a folder in tests/fixtures/fuzz");
  return *found;
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
  return text;
}

void collect(json::value& value, std::vector<json::value*>& all) {
  all.push_back(&value);
  if (json::array* list = value.if_array()) {
    for (json::value& item : *list) collect(item, all);
  } else if (json::object* object = value.if_object()) {
    for (auto& field : *object) collect(field.value(), all);
  }
}

void mutate_value(json::value& root, Random& random) {
  static const json::value edges = json::parse(
      R"([null, true, false, 0, -1, 0.5, 65536, 2147483648, 4294967296, 9223372036854775807, 1e300, "", "/",
          "\u0000", [], {}, {"base64": "/wA="}])");
  std::vector<json::value*> all;
  collect(root, all);
  json::value& value = *all[random() % all.size()];
  json::value other = random() % 2 == 0 ? *all[random() % all.size()]
                                        : edges.get_array()[random() % edges.get_array().size()];
  if (random() % 4 == 0 || (!value.is_string() && !value.is_structured())) {
    value = std::move(other);
  } else if (value.is_string()) {
    value = mutated(std::string(value.get_string()));
  } else if (value.is_array()) {
    value.get_array().push_back(std::move(other));
  } else if (json::object& object = value.get_object(); random() % 2 == 0 && !object.empty()) {
    object.erase(object.begin() + (random() % object.size()));
  } else {
    object[mutated("")] = std::move(other);
  }
}

/// Changing bytes nearly always breaks JSON, and would leave the code behind the parser untried. So this
/// takes one line, and changes one value in it.
std::optional<std::string> mutated_json(std::string_view input, Random& random) {
  const std::vector<std::string> lines = split(trim(input), '\n');
  json::error_code failure;
  json::value root = json::parse(lines.at(random() % lines.size()), failure);
  if (failure || !root.is_structured()) return std::nullopt;
  mutate_value(root, random);
  return json::serialize(root) + "\n";
}

}  // namespace
}  // namespace sbx::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const sbx::fuzz::Target& target = sbx::fuzz::chosen_target();
  target.check({data, size});
  return 0;
}

extern "C" [[gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size,
                                                                              std::size_t most,
                                                                              unsigned seed) {
  sbx::fuzz::Random random(seed);
  const auto text = random() % 4 == 0 ? std::nullopt : sbx::fuzz::mutated_json({data, size}, random);
  return text ? text->copy(data, most) : LLVMFuzzerMutate(data, size, most);
}
// NOLINTEND(readability-identifier-naming)
