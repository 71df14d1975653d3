#include "platform/protection/host_provenance.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// The keys with one hash. Wardens write without a lock, and at worst lose a key.
struct Bucket {
  static constexpr std::uint64_t count = std::uint64_t{1} << 17U;

  Bucket(int file, std::uint64_t key)
      : table(file), start(static_cast<off_t>((key >> 8U) % count * sizeof keys)) {
    if (::pread(table, keys.data(), sizeof keys, start) < 0) keys = {};
  }

  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    return static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
  }

  void set(std::size_t slot, std::uint64_t key) const {
    [[maybe_unused]] const ssize_t written =
        ::pwrite(table, &key, sizeof key, start + static_cast<off_t>(slot * sizeof key));
  }

  int table;
  off_t start;
  std::array<std::uint64_t, 8> keys{};
};

constexpr std::size_t max_links_bytes = std::size_t{1} << 20U;

/// Each is a link's path and its target, with a NUL after both.
std::vector<std::pair<std::string, std::string>> parse_links(const std::string& text) {
  std::vector<std::pair<std::string, std::string>> links;
  const std::vector<std::string> parts = split(text, '\0');
  for (std::size_t at = 0; at + 2 < parts.size(); at += 2) links.emplace_back(parts[at], parts[at + 1]);
  return links;
}

}  // namespace

int HostProvenance::table() const {
  if (!table_) {
    table_.emplace(::open((state_ + "/made").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    // A warden has the umask of its command.
    ::fchmod(table_->get(), 0600);
  }
  return table_->get();
}

bool HostProvenance::is_made(const std::string& path) const {
  const auto identity = identity_of(AT_FDCWD, path);
  if (!identity) return false;
  const std::scoped_lock lock(mutex_);
  return identity->is_lasting ? contains(Bucket(table(), identity->key).keys, identity->key)
                              : made_here_.contains(identity->key);
}

void HostProvenance::add_made(int directory, const std::string& name) {
  const auto identity = identity_of(directory, name);
  if (!identity) return;
  const std::scoped_lock lock(mutex_);
  if (!identity->is_lasting) return static_cast<void>(made_here_.insert(identity->key));
  const Bucket bucket(table(), identity->key);
  if (contains(bucket.keys, identity->key)) return;
  bucket.set(contains(bucket.keys, 0) ? bucket.slot_of(0) : identity->key % bucket.keys.size(),
             identity->key);
}

void HostProvenance::drop_made(int directory, const std::string& name) {
  const auto identity = identity_of(directory, name);
  if (!identity) return;
  const std::scoped_lock lock(mutex_);
  if (!identity->is_lasting) return static_cast<void>(made_here_.erase(identity->key));
  if (const Bucket bucket(table(), identity->key); contains(bucket.keys, identity->key))
    bucket.set(bucket.slot_of(identity->key), 0);
}

bool HostProvenance::is_linked_to(const std::string& path) const {
  const Fd file(::open((state_ + "/links").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return errno != ENOENT;
  ::flock(file.get(), LOCK_SH);
  return std::ranges::any_of(parse_links(read_all(file.get())), [&](const auto& link) {
    return is_within(path, link.second) && host_disk().exists(link.first);
  });
}

void HostProvenance::add_link(const std::string& link, const std::string& target) const {
  const Fd file = open_file(state_ + "/links", O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  ::fchmod(file.get(), 0600);
  check(::flock(file.get(), LOCK_EX), "flock");
  auto links = parse_links(read_all(file.get()));
  // The latest may be of a link that its warden is about to make.
  constexpr std::size_t spared = 64;
  const auto old = links.end() - static_cast<std::ptrdiff_t>(std::min(links.size(), spared));
  links.erase(
      std::remove_if(links.begin(), old, [](const auto& one) { return !host_disk().exists(one.first); }),
      old);
  std::erase(links, std::pair(link, target));
  links.emplace_back(link, target);
  std::string text;
  for (const auto& [from, to] : links) text.append(from).append(1, '\0').append(to).append(1, '\0');
  if (text.size() > max_links_bytes) throw SystemError(EDQUOT, "too many links into temporary directories");
  check(::lseek(file.get(), 0, SEEK_SET), "lseek");
  write_all(file.get(), text);
  check(::ftruncate(file.get(), std::ssize(text)), "ftruncate");
}

}  // namespace sbx
