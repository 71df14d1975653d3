#include "daemon/jobs/promised_result.hpp"

#include <fcntl.h>

#include "daemon/loop/log.hpp"
#include "platform/posix/files.hpp"
#include "policy/path.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::int64_t note_version = 1;

std::string folder_of_notes(const DaemonPaths& paths) { return paths.places.state + "/owed-results"; }

/// Returns false for a newer release's note, which is that release's to honour.
bool write_lost_result(const std::string& note) {
  const json::object text = parse_object(read_all(open_file(note, O_RDONLY).get()));
  const Fields fields(text);
  if (fields.integer("version") > note_version) return false;
  ResultFile::again(fields.text("file"), static_cast<unsigned>(fields.integer("umask")))
      .write(read_run_result(fields.object("result")));
  return true;
}

}  // namespace

PromisedResult::PromisedResult(const DaemonPaths& paths, ResultFile file, const RunResult& if_lost)
    : file_(std::move(file)),
      note_(child_path(folder_of_notes(paths), base_name(paths.temporary_prefix)) + if_lost.run) {
  const json::object text{{"version", note_version},
                          {"file", encode_bytes(file_.path())},
                          {"umask", file_.umask()},
                          {"result", to_json(if_lost)}};
  try {
    make_private_directory(folder_of_notes(paths));
    write_all(open_file(note_, O_WRONLY | O_CREAT | O_TRUNC, 0600).get(), json_line(text));
  } catch (const std::system_error& error) {
    // A full disk costs no run.
    log_error("a crash would leave " + if_lost.run + " without its result file: " + error.what());
    remove_note();
  }
}

void PromisedResult::write(const RunResult& result) const {
  file_.write(result);
  remove_note();
}

void PromisedResult::remove_note() const { ::unlink(note_.c_str()); }

void write_lost_results(const DaemonPaths& paths) {
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, folder_of_notes(paths))) {
    if (!entry.name.starts_with(base_name(paths.temporary_prefix))) continue;
    const std::string note = child_path(folder_of_notes(paths), entry.name);
    try {
      if (!write_lost_result(note)) continue;
    } catch (const std::exception& error) {
      log_error("cannot write the result that " + note + " promises: " + error.what());
    }
    // Also after a failure: by another try the path may hold a later run's result.
    ::unlink(note.c_str());
  }
}

}  // namespace sbx
