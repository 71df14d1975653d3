#include "platform/protection/ref_record.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/git_refs.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

// A line is `u ID` for the user's tip, `c ID` for a command's, or one of these marks.
constexpr char open_mark = '?';
constexpr char closed_mark = '.';

constexpr std::size_t max_ref_files = 50'000;
constexpr std::size_t max_ref_bytes = std::size_t{32} << 20U;

struct RefSnapshot {
  std::vector<std::string> ids;
  bool is_whole = true;
};

RefSnapshot read_refs(const std::string& directory,
                      const std::function<bool(const std::string&)>& is_steady) {
  RefSnapshot snapshot;
  std::vector<std::string> pending{directory + "/refs", directory + "/reftable", directory + "/packed-refs"};
  for (std::size_t files = 0, bytes = 0; !pending.empty(); ++files) {
    if (files + pending.size() > max_ref_files || bytes > max_ref_bytes)
      return {std::move(snapshot.ids), false};
    const std::string path = std::move(pending.back());
    pending.pop_back();
    FileStatus status{};
    if (::lstat(path.c_str(), &status) != 0) {
      snapshot.is_whole = snapshot.is_whole && errno == ENOENT;
    } else if (const auto entries = S_ISDIR(status.st_mode)
                                        ? try_list_directory(AT_FDCWD, path, max_ref_files)
                                        : std::nullopt) {
      for (const DirectoryEntry& entry : *entries) pending.push_back(child_path(path, entry.name));
    } else {
      // Through a second name, it could be written where nobody looks.
      const bool is_plain = S_ISREG(status.st_mode) && status.st_nlink == 1 && is_steady(path);
      const Fd file(is_plain ? ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1);
      const std::string text = file ? read_all(file.get(), max_ref_bytes + 1) : "";
      bytes += text.size();
      snapshot.is_whole = snapshot.is_whole && file && text.size() <= max_ref_bytes;
      for (std::string& id : ids_in_ref_file(text)) snapshot.ids.push_back(std::move(id));
    }
  }
  return snapshot;
}

std::vector<std::string> present_ids(const std::string& directory) {
  return read_refs(directory, [](const std::string&) { return true; }).ids;
}

}  // namespace

RefRecord::RefRecord(const std::string& state_directory, std::string git_directory)
    : directory_(std::move(git_directory)) {
  const auto identity = identity_of(AT_FDCWD, directory_);
  if (!identity) throw SystemError(errno, "cannot look at " + directory_);
  const std::string folder = state_directory + "/refs";
  // A warden has the umask of its command.
  if (::mkdir(folder.c_str(), 0700) == 0) ::chmod(folder.c_str(), 0700);
  file_ = open_file(child_path(folder, hexadecimal(identity->key, 16)), O_RDWR | O_CREAT | O_APPEND, 0600);
  ::fchmod(file_.get(), 0600);
}

bool RefRecord::is_open() const {
  const off_t size = status_of(file_.get()).st_size;
  std::array<char, 2> end{};
  // So a torn write counts as open.
  return size != 0 &&
         (::pread(file_.get(), end.data(), 2, size - 2) != 2 || end != std::array{closed_mark, '\n'});
}

std::vector<RefRecord::Tip> RefRecord::recorded() const {
  check(::lseek(file_.get(), 0, SEEK_SET), "lseek");
  std::vector<Tip> tips;
  for (const std::string& line : split(read_all(file_.get()), '\n')) {
    if (line.size() > 2 && is_object_id(line.substr(2)))
      tips.push_back({line.substr(2), line.front() == 'u'});
  }
  return tips;
}

void RefRecord::add_new(const std::vector<std::string>& ids, bool are_users, char mark) const {
  std::set<std::string> known;
  for (Tip& tip : recorded()) known.insert(std::move(tip.id));
  std::string lines;
  for (const std::string& id : ids) {
    if (known.insert(id).second) lines.append(are_users ? "u " : "c ").append(id).append("\n");
  }
  // The last mark gives way, or the record would grow with every run.
  const off_t size = status_of(file_.get()).st_size;
  std::array<char, 3> end{};
  const bool has_mark =
      ::pread(file_.get(), end.data(), 3, size - 3) == 3 && end[0] == '\n' && end[2] == '\n';
  if (has_mark) check(::ftruncate(file_.get(), size - 2), "ftruncate");
  write_all(file_.get(), (has_mark ? "" : "\n") + lines + mark + "\n");
}

void RefRecord::open(bool is_suspect) {
  const auto lock = [&](int mode) {
    check(uninterrupted([&] { return ::flock(file_.get(), mode); }), "flock");
  };
  for (lock(LOCK_SH); !is_open(); lock(LOCK_SH)) {
    lock(LOCK_EX);
    if (!is_open())
      add_new(is_suspect ? std::vector<std::string>() : present_ids(directory_), true, open_mark);
  }
}

bool RefRecord::try_close(const std::function<bool(const std::string&)>& is_steady) {
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) return false;
  if (!is_open()) return true;
  const RefSnapshot snapshot = read_refs(directory_, is_steady);
  if (status_of(file_.get()).st_size > static_cast<off_t>(max_ref_bytes)) return false;
  add_new(snapshot.ids, false, snapshot.is_whole ? closed_mark : open_mark);
  return snapshot.is_whole;
}

std::vector<RefRecord::Tip> RefRecord::tips() {
  // Whoever holds it has opened it, or is about to.
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) == 0 && !is_open())
    add_new(present_ids(directory_), true, closed_mark);
  ::flock(file_.get(), LOCK_SH);
  return recorded();
}

}  // namespace sbx
