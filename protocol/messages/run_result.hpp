#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <optional>
#include "policy/files/undoable.hpp"
#include "policy/names.hpp"
#include "policy/violation/violation.hpp"
#include "protocol/messages/output_shape.hpp"
#include "protocol/messages/violation_json.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

enum class Outcome : std::uint8_t { exited, signalled, timed_out, cancelled, refused, failed_to_start, lost };
enum class Verdict : std::uint8_t { clean, denied, unknown };
enum class Stream : std::uint8_t { output, error };

template <>
struct Names<Outcome> {
  static constexpr std::array list{"exited",  "signalled",       "timed-out", "cancelled",
                                   "refused", "failed-to-start", "lost"};
};
template <>
struct Names<Verdict> {
  static constexpr std::array list{"clean", "denied", "unknown"};
};
template <>
struct Names<Stream> {
  static constexpr std::array list{"stdout", "stderr"};
};

namespace exit_status {
constexpr int timed_out = 124;
constexpr int sbx_failed = 125;
constexpr int refused = 126;
constexpr int not_found = 127;
constexpr int signal_base = 128;
}  // namespace exit_status

/// What became of the output of a run that asked for it to be shaped.
struct ShapedOutput {
  OutputCuts cuts;
  std::string file;  ///< Empty if none could be written.
  std::int64_t saved_bytes = 0;

  [[nodiscard]] bool was_cut() const { return cuts.omitted_lines != 0 || cuts.shortened_lines != 0; }
  bool operator==(const ShapedOutput&) const = default;
};

struct RunResult {
  std::string run;
  std::string session;
  Outcome outcome = Outcome::lost;
  int exit_code = exit_status::sbx_failed;  ///< What `sbxctl run` exits with.
  int signal = 0;                           ///< The one that ended the first process, if any did.
  int attempts = 1;
  std::string backend;
  bool confined = true;
  std::string policy;
  std::string profile;
  Verdict verdict = Verdict::unknown;
  std::vector<Violation> violations;
  std::int64_t unlisted_violations = 0;  ///< Refusals beyond the limit of the list.
  std::vector<std::string> writable;     ///< Only for a run that failed or was refused something.
  int left_running = 0;
  std::int64_t input_consumed = 0;
  std::string notice;
  bool noteworthy = false;  ///< The notice says more than that an ordinary command failed.
  std::optional<ShapedOutput> output{};
  Undoable undo = Undoable::off;

  bool operator==(const RunResult&) const = default;
};

json::object to_json(const RunResult& result);
RunResult read_run_result(const Fields& fields);

}  // namespace sbx
