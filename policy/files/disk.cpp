#include "policy/files/disk.hpp"

#include "policy/path.hpp"

namespace sbx {

LinkChain follow_links(const Disk& disk, std::string_view path) {
  constexpr std::size_t kernel_link_limit = 40;
  LinkChain chain{"/", {}};
  std::string expanded;
  for (auto name = take_component(path); !name.empty(); name = take_component(path)) {
    if (name == ".") continue;
    std::string next = name == ".." ? parent_path(chain.target) : child_path(chain.target, name);
    const auto link = chain.links.size() < kernel_link_limit ? disk.link_target(next) : std::nullopt;
    if (!link) {
      chain.target = std::move(next);
      continue;
    }
    chain.links.push_back(std::move(next));
    if (link->starts_with('/')) chain.target = "/";
    expanded = *link + std::string(path);
    path = expanded;
  }
  return chain;
}

std::string real_entry(const Disk& disk, std::string_view path) {
  const std::string tidy = tidy_path(path);
  if (tidy == "/" || base_name(tidy) == "..") return follow_links(disk, tidy).target;
  return child_path(follow_links(disk, parent_path(tidy)).target, base_name(tidy));
}

}  // namespace sbx
