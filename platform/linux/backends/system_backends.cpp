#include "platform/linux/backends/bubblewrap_backend.hpp"
#include "platform/linux/backends/warden_backend.hpp"

namespace sbx {

std::vector<std::unique_ptr<Backend>> system_backends(const std::string& programs) {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(make_warden_backend(programs));
  backends.push_back(make_bubblewrap_backend(programs));
  return backends;
}

}  // namespace sbx
