#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// A path's components, as views of it.
using Components = std::vector<std::string_view>;
Components components_of(std::string_view path);
/// The absolute path of the first `count` of them.
std::string path_of(const Components& components, std::size_t count);

/// Names such as `.claude` or `mise/config*.toml`, which may stand at any depth of a path. Case is ignored,
/// because some file systems ignore it.
class NameSet {
 public:
  struct Match {
    std::size_t begin;  ///< The index of its first component.
    std::size_t end;
  };

  NameSet() = default;
  explicit NameSet(std::span<const std::string> names);

  /// The first that ends deeper than `depth` components.
  [[nodiscard]] std::optional<Match> find(const Components& path, std::size_t depth = 0) const;
  /// Whether the path ends in a whole name.
  [[nodiscard]] bool ends(const Components& path) const;
  /// Whether it ends in the first components of a longer one.
  [[nodiscard]] bool leads_on(const Components& path) const;

 private:
  using Name = std::vector<std::string>;

  /// Calls `visit` with the size of each name whose components from `begin` on match, as far as the path
  /// goes.
  template <typename Visit>
  void for_each_at(const Components& path, std::size_t begin, Visit visit) const;

  std::multimap<std::string, Name> plain_;  ///< By their first component.
  std::vector<Name> wild_;
  std::size_t longest_ = 0;
};

}  // namespace sbx
