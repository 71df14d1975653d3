#pragma once

#include <array>
#include <atomic>

namespace sbx {

/// Small notes on files, in memory that all wardens share and no command can reach. It holds about 500,000,
/// and then forgets some.
class FileMarks {
 public:
  /// Gives an empty file the size that the constructor needs.
  static void prepare(int fd);
  explicit FileMarks(int fd);
  FileMarks(const FileMarks&) = delete;
  FileMarks& operator=(const FileMarks&) = delete;
  ~FileMarks();

  /// A value has room for a process id. 0 stands for none.
  void set(std::uint64_t key, std::uint32_t value);
  [[nodiscard]] std::uint32_t get(std::uint64_t key) const;

 private:
  using Bucket = std::array<std::atomic<std::uint64_t>, 8>;
  static constexpr std::size_t bucket_count = std::size_t{1} << 16U;

  Bucket* buckets_;
};

}  // namespace sbx
