#include "platform/protection/file_decision.hpp"

#include "platform/posix/host_disk.hpp"
#include "platform/protection/host_provenance.hpp"
#include "policy/protection/protector.hpp"

namespace sbx {

std::optional<FileRule> protecting_rule(const FileRules& rules, const Protection& protection,
                                        const std::string& path, Access access) {
  if (access == Access::read || !rules.decide(path, access).allowed) return std::nullopt;
  const ProtectedNames names(protection);
  const HostProvenance provenance(protection.state);
  Protector protector(names, rules, host_disk(), provenance);
  const auto found = protector.find(path);
  if (!found || (access == Access::remove && protector.is_disposable(*found))) return std::nullopt;
  return found->rule();
}

}  // namespace sbx
