// Makes a seeded sequence of file calls on a few names below the current directory, and prints each result
// and then the tree. A faithful sandbox prints the same text as none.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

namespace {

using FileStatus = struct stat;
using Path = const char*;

/// Times that the calls set are below this, and the clock's are far above.
constexpr unsigned early = 1000;

/// A name as a call takes it: a directory's descriptor and a path from there.
struct Name {
  int directory;
  std::string text;
};

class Caller {
 public:
  Caller(unsigned long seed, mode_t kept) : random_(seed), kept_(kept) {}

  void step() {
    const Name one = name();
    const Name other = name();
    line_.clear();
    const long result = below(3) == 0   ? open(one)
                        : below(3) == 0 ? change_attribute(one)
                                        : change_entry(one, other);
    const char* const outcome = result < 0 ? ::strerrorname_np(errno) : "ok";
    std::printf("%d:%.40s %d:%.40s%s = %s\n", one.directory, one.text.c_str(), other.directory,
                other.text.c_str(), line_.c_str(), outcome);
  }

 private:
  unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  /// Notes what is being done, for whoever reads a difference.
  template <typename Value>
  Value noted(Path label, Value value) {
    line_ += std::string(" ") + label + "(" + std::to_string(value) + ")";
    return value;
  }

  mode_t mode() {
    return noted("mode", pick<mode_t>({0777, 0777, 0755, 0700, 0700, 0666, 0555, 0300, 0, 01777}) | kept_);
  }

  /// Links lead only downwards and `..` only follows a name, so no call leaves the current directory.
  std::string path() {
    std::string text = pick<Path>({"a", "b", "c", "d", "e"});
    while (below(4) == 0) text += pick<Path>({"/a", "/b", "/c", "//a", "/./b"});
    return text;
  }

  Name name() {
    if (below(60) == 0) return {AT_FDCWD, pick<std::string>({"", std::string(300, 'n')})};
    std::string text = path();
    if (below(12) == 0) text += "/../" + path();
    if (below(8) == 0) text += pick<Path>({"/", "/", "/.", "//"});
    return {below(6) == 0 ? held_ : AT_FDCWD, text};
  }

  long open(const Name& at) {
    int flags = pick({O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR});
    if (below(2) == 0) flags |= O_CREAT;
    for (const int flag : {O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_DIRECTORY, O_CLOEXEC})
      flags |= below(6) == 0 ? flag : 0;
    if (below(12) == 0) flags = (flags & ~O_CREAT) | pick({O_PATH, O_TMPFILE});
    const mode_t wanted = mode();
    // Without O_NONBLOCK, a FIFO would wait for ever.
    const int fd = ::openat(at.directory, at.text.c_str(), noted("open", flags) | O_NONBLOCK, wanted);
    if (fd < 0) return fd;
    FileStatus status{};
    ::fstat(fd, &status);
    noted("found", status.st_mode);
    noted("flags", ::fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK));
    noted("cloexec", ::fcntl(fd, F_GETFD));
    if (S_ISREG(status.st_mode)) noted("wrote", ::write(fd, "xy", 2));
    if (below(4) == 0) ::dup2(fd, held_);
    return ::close(noted("fd", fd));
  }

  long change_entry(const Name& one, const Name& other) {
    const Path from = one.text.c_str();
    const Path to = other.text.c_str();
    switch (below(12)) {
      case 0:
      case 1:
      case 2: return ::mkdirat(one.directory, from, noted("mkdir", mode()));
      case 3:
      case 4: {
        const auto flags =
            pick<unsigned>({0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE, RENAME_NOREPLACE | RENAME_EXCHANGE});
        return ::renameat2(one.directory, from, other.directory, to, noted("rename", flags));
      }
      case 5:
        return ::linkat(one.directory, from, other.directory, to,
                        noted("link", pick({0, AT_SYMLINK_FOLLOW})));
      case 6: {
        const std::string target = path() + pick<Path>({"", "", "", "/"});
        line_ += " symlink(" + target + ")";
        return ::symlinkat(target.c_str(), one.directory, from);
      }
      case 7: return ::mkfifoat(one.directory, from, noted("mkfifo", mode()));
      default: return ::unlinkat(one.directory, from, noted("unlink", pick({0, 0, AT_REMOVEDIR})));
    }
  }

  long change_attribute(const Name& at) {
    const Path text = at.text.c_str();
    const std::array<timespec, 2> times{{{1, UTIME_OMIT}, {below(early), pick({0L, 0L, 0L, -1L})}}};
    const int follow = noted("follow", pick({0, AT_SYMLINK_NOFOLLOW}));
    switch (noted("attribute", below(11))) {
      case 0: return ::fchmodat(at.directory, text, mode(), 0);
      case 1: return ::fchmod(held_, mode() | 0700U);
      case 2: return ::truncate(text, noted("length", pick({0, 3, 100, -1})));
      case 3: return ::utimensat(at.directory, text, times.data(), follow);
      case 4: return ::futimens(held_, times.data());
      case 5:
        return ::setxattr(text, "user.k", "v", 1, noted("flags", pick({0, +XATTR_CREATE, +XATTR_REPLACE})));
      case 6: return ::lsetxattr(text, "user.k", "vv", 2, 0);
      case 7: return ::fsetxattr(held_, "user.k", "vvv", 3, 0);
      case 8: return ::removexattr(text, "user.k");
      case 9: return ::fchownat(at.directory, text, ::geteuid(), ::getegid(), follow);
      default: return noted("was", ::umask(noted("umask", pick<mode_t>({0, 022, 022, 077, 027}))));
    }
  }

  std::mt19937 random_;
  mode_t kept_;
  int held_ = ::open(".", O_RDONLY);
  std::string line_;
};

void print_tree(const std::filesystem::path& path) {
  FileStatus status{};
  ::lstat(path.c_str(), &status);
  if (!S_ISLNK(status.st_mode)) ::chmod(path.c_str(), 0700);
  const std::string target = S_ISLNK(status.st_mode) ? std::filesystem::read_symlink(path).string() : "";
  std::printf("tree %s mode %o links %ld size %ld time %ld attribute %ld %s\n", path.c_str(), status.st_mode,
              static_cast<long>(status.st_nlink), S_ISREG(status.st_mode) ? status.st_size : 0,
              status.st_mtime < early ? status.st_mtime : -1, ::lgetxattr(path.c_str(), "user.k", nullptr, 0),
              target.c_str());
  if (!S_ISDIR(status.st_mode)) return;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(path), {});
  std::ranges::sort(entries);
  for (const auto& entry : entries) print_tree(entry);
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) {
    std::puts("Usage: random-file-calls SEED COUNT MODE-BITS-ALWAYS-SET");
    return 2;
  }
  Caller caller(std::stoul(words[1]), static_cast<mode_t>(std::stoul(words[3], nullptr, 8)));
  for (unsigned long left = std::stoul(words[2]); left > 0; --left) caller.step();
  print_tree(".");
}
