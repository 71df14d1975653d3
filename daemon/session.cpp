#include "daemon/session.hpp"

#include <random>

#include "policy/text.hpp"

namespace sbx {
namespace {

std::string new_identity() {
  static const std::string life = [] {
    std::random_device random;
    return hexadecimal(random(), 8) + hexadecimal(random(), 8);
  }();
  static std::uint64_t changes = 0;
  return life + "-" + std::to_string(++changes);
}

}  // namespace

Session::Session(std::string name, bool implicit, PolicySource source, LoadedPolicy loaded, Backend& backend)
    : name_(std::move(name)),
      implicit_(implicit),
      source_(std::move(source)),
      backend_(backend),
      enclosure_(backend.enclose()) {
  replace_policy(std::move(loaded));
}

void Session::replace_policy(LoadedPolicy loaded) {
  loaded_ = std::move(loaded);
  identity_ = new_identity();
  confine_order_ = order_line(order::Confine{{policy().files}});
}

}  // namespace sbx
