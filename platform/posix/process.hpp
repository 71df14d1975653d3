#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include <cstdint>
#include "policy/environment.hpp"

namespace sbx {

Environment current_environment();
std::string current_directory();
/// The folder of this program, where sbx's other programs are too.
std::string program_directory();
/// The files that sbx needs in that folder.
std::vector<std::string> program_files();

/// Each file of that name on the PATH that could be run, in order.
std::vector<std::string> programs_on_path(const Environment& environment, std::string_view name);

/// Whether a process with this environment may have a tmux or a desktop to show a dialog on.
bool has_a_screen(const Environment& environment);

/// Opens /dev/null on whichever of descriptors 0 to 2 is closed, so that no later file takes its place.
void fill_standard_descriptors();
/// Makes every descriptor but 0 to 2 close on exec.
void close_others_on_exec();

/// Lets this process have so many descriptors, or as many as it may.
void raise_descriptor_limit(std::uint64_t wanted = UINT64_MAX);

/// An environment or argument list in the form that `execve` takes.
class StringArray {
 public:
  explicit StringArray(std::vector<std::string> strings);
  explicit StringArray(const Environment& environment);
  StringArray(const StringArray&) = delete;
  StringArray& operator=(const StringArray&) = delete;
  ~StringArray() = default;

  char** get() { return pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<char*> pointers_;
};

/// Starts `words[0]`, found on PATH if it has no slash, in a new process session with default signals.
/// Its descriptor N is `descriptors[N]`, or /dev/null where that is negative, and it has no others.
pid_t spawn(const std::vector<std::string>& words, const Environment& environment,
            const std::vector<int>& descriptors);
struct Printed {
  bool succeeded;
  std::string text;  ///< From both of its streams, up to 16 MiB.
};
/// Spawns a program with no input, and waits for it.
Printed run_to_end(const std::vector<std::string>& words, const Environment& environment);
/// Waits for a child and returns its wait status.
int wait_for(pid_t child);

}  // namespace sbx
