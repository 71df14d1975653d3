#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

namespace sbx {

/// A temporary folder in which a real shell finds only the programs that a test has put there.
class BashFolder {
 public:
  BashFolder() : path_((std::filesystem::temp_directory_path() / "sbx-bash-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
    std::filesystem::create_directory(path_ + "/bin");
    std::filesystem::create_directory(path_ + "/work");
    link("bash");
  }
  BashFolder(const BashFolder&) = delete;
  BashFolder& operator=(const BashFolder&) = delete;
  ~BashFolder() { remove_tree(path_); }

  /// Makes a real program available, if the system has it.
  bool link(const std::string& name) const {
    for (const std::string folder : {"/usr/bin/", "/bin/"}) {
      if (!std::filesystem::exists(folder + name)) continue;
      std::filesystem::create_symlink(folder + name, path_ + "/bin/" + name);
      return true;
    }
    return false;
  }

  /// A program that only writes its name and arguments to descriptor 9, where `run` collects them.
  void add_stand_in(const std::string& name) const {
    const Fd file = open_file(path_ + "/bin/" + name, O_WRONLY | O_CREAT, 0700);
    write_all(file.get(), "#!/bin/sh\necho \"ran " + name + " $1.\" >&9\n");
  }

  /// What was written to descriptor 9 by the time that the last process, in the background too, has ended.
  [[nodiscard]] std::string run(const std::string& text, const std::string& shell = "bash",
                                const std::string& locale = "C") const {
    Pipe pipe = make_pipe();
    std::vector<int> descriptors(9, -1);
    descriptors.push_back(pipe.write.get());
    const pid_t child =
        spawn({"/bin/sh", "-c", R"(cd "$1" && exec "$2" -c "$3")", "sh", path_ + "/work", shell, text},
              {{"PATH", path_ + "/bin"}, {"HOME", path_}, {"LC_ALL", locale}}, descriptors);
    pipe.write = Fd();
    std::string written = read_all(pipe.read.get());
    wait_for(child);
    return written;
  }

 private:
  std::string path_;
};

}  // namespace sbx
