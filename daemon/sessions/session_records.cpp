#include "daemon/sessions/session_records.hpp"

#include <fcntl.h>

#include "daemon/sessions/state_folders.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/path.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

void SessionRecords::save(const Session& session, const std::optional<std::string>& profile) const {
  SessionRequest request{session.name(), session.options(), session.source().workspace(),
                         session.policy().inputs};
  request.options.backend = session.backend().name();
  for (const char* name : {"HOME", "XDG_CONFIG_HOME"})
    request.environment[name] = variable(session.source().environment(), name);
  json::object record = to_json(request);
  record["version"] = 1;
  if (profile) record["profile"] = *profile;
  register_state_folder(paths_);
  make_private_directory(folder_);
  put_file(child_path(folder_, session.name()), json_line(std::move(record)), true);
}

bool SessionRecords::has(const std::string& name) const {
  return host_disk().exists(child_path(folder_, name));
}

std::optional<SessionRecords::Record> SessionRecords::find(const std::string& name) const {
  const auto text = host_disk().read(child_path(folder_, name), SIZE_MAX);
  if (!text) return std::nullopt;
  const json::object record = parse_object(*text);
  const Fields fields(record);
  if (fields.integer("version") != 1) throw std::runtime_error("a newer sbx has opened it");
  return Record{read_session_request(fields), fields.optional_text("profile")};
}

std::vector<std::string> SessionRecords::names() const {
  std::vector<std::string> found;
  for (DirectoryEntry& entry : list_directory(AT_FDCWD, folder_)) {
    if (!entry.name.starts_with('.')) found.push_back(std::move(entry.name));
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> SessionRecords::forget(const std::string& name) const {
  std::multimap<std::string, std::string> children;
  for (const std::string& other : names()) {
    try {
      if (const auto record = find(other); record && record->request.options.parent)
        children.emplace(*record->request.options.parent, other);
    } catch (const std::exception&) {
      // It stays an error until it is closed itself.
      continue;
    }
  }
  std::vector<std::string> family{name};
  for (std::size_t next = 0; next < family.size(); ++next) {
    while (const auto child = children.extract(family[next])) family.push_back(child.mapped());
    ::unlink(child_path(folder_, family[next]).c_str());
  }
  return family;
}

}  // namespace sbx
