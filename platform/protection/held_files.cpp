#include "platform/protection/held_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "platform/posix/files.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

Version version_at(int directory, const std::string& name) {
  FileStatus status{};
  if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return {};
    throw SystemError(errno, "cannot look at " + name);
  }
  if (S_ISLNK(status.st_mode)) return {Version::Type::link, read_link(directory, name).value_or("")};
  if (!S_ISREG(status.st_mode)) return {Version::Type::other};
  const Fd file(check(::openat(directory, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                      "cannot read " + name));
  std::string content = read_all(file.get(), max_version_bytes + 1);
  if (content.size() > max_version_bytes) return {Version::Type::other};
  return {(status.st_mode & S_IXUSR) != 0 ? Version::Type::program : Version::Type::file, std::move(content)};
}

void put_version(int directory, const std::string& name, const Version& version, mode_t mode) {
  const std::string doing = "cannot write " + name;
  if (version.type == Version::Type::other) throw SystemError(EFBIG, doing);
  if (version.type == Version::Type::absent) {
    if (::unlinkat(directory, name.c_str(), 0) != 0 && errno != ENOENT) throw SystemError(errno, doing);
  } else if (version.type == Version::Type::link) {
    const std::string draft = name + ".sbx-draft";
    check(::symlinkat(version.content.c_str(), directory, draft.c_str()), doing);
    check(::renameat(directory, draft.c_str(), directory, name.c_str()), doing);
  } else {
    put_file_in(directory, name, version.content, {.mode = mode & 0777U}, doing);
  }
}

std::string held_folder(const std::string& state_directory, const std::string& run) {
  return state_directory + "/held/" + run;
}

void hold(const std::string& staged, const std::string& path, const Version& base) {
  const Fd folder = open_file(parent_path(staged), O_RDONLY | O_DIRECTORY);
  const std::string number(base_name(staged));
  if (base.type != Version::Type::other)
    put_version(folder.get(), number + ".base", base, base.type == Version::Type::program ? 0700 : 0600);
  put_version(folder.get(), number + ".path", {Version::Type::file, path}, 0600);
}

std::vector<HeldFile> list_held(const std::string& folder) {
  constexpr std::string_view suffix = ".path";
  std::map<std::string, std::int64_t> latest;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, folder)) {
    if (!entry.name.ends_with(suffix)) continue;
    const auto number = parse_number<std::int64_t>(entry.name.substr(0, entry.name.size() - suffix.size()));
    const auto path = try_read_file(child_path(folder, entry.name));
    if (number && path) latest[*path] = std::max(latest[*path], *number);
  }
  std::vector<HeldFile> files;
  files.reserve(latest.size());
  for (const auto& [path, number] : latest)
    files.push_back({path, child_path(folder, std::to_string(number))});
  return files;
}

}  // namespace sbx
