#include <algorithm>

#include "daemon/ledger/sqlite.hpp"
#include "platform/seatbelt/log_entry.hpp"
#include "platform/supervision/supervision.hpp"
#include "platform/terminal/escape_filter.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/messages/question.hpp"
#include "protocol/messages/run_request.hpp"
#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/line_buffer.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/fuzz/targets.hpp"

namespace sbx::fuzz {
namespace {

using Lines = std::vector<std::string>;

/// Those before the first that is too long.
Lines lines_of(std::string_view input, std::size_t step = SIZE_MAX) {
  LineBuffer buffer(2048);
  Lines lines;
  try {
    for (; !input.empty(); input.remove_prefix(std::min(step, input.size()))) {
      buffer.append(input.substr(0, step));
      while (const auto line = buffer.next()) lines.emplace_back(*line);
    }
  } catch (const RpcError& error) {
    expect(error.fault() == Fault::limit_exceeded, "only a long line is refused");
  }
  return lines;
}

bool count_any(std::string_view input, bool (*check)(const std::string&)) {
  return std::ranges::count_if(lines_of(input), check) != 0;
}

/// Whatever is read can be written as one line, which reads back as the same.
template <typename Read, typename Write>
bool survives(const std::string& line, const Read& read, const Write& write) {
  const auto value = unless<RpcError>([&] { return read(line); });
  if (!value) return false;
  const std::string written = write(*value);
  expect(written.find('\n') == written.size() - 1 && is_utf8(written), "a message is one line of UTF-8");
  expect(write(read(written)) == written, "a message reads back as it was written");
  return true;
}

template <typename Value>
void check_body(const Message& message, Value (*read)(const Fields&)) {
  const auto value = unless<RpcError>([&] { return read(message.fields()); });
  if (!value) return;
  json::object written = to_json(*value);
  json::object again = to_json(read(parse_message(result_line(1, written)).fields()));
  // The last digit of a fraction may be rounded.
  expect(again.erase("timeout") == written.erase("timeout") && json_line(again) == json_line(written),
         "a body reads back as it was written");
}

void check_answer(const json::value& id, const RpcError& error) {
  const Message answer = parse_message(error_line(id, error));
  expect(answer.error && answer.error->fault() == error.fault(), "an error reaches the client");
  expect(id.is_double() ? answer.id.is_number() : answer.id == id, "an answer has its request's id");
}

bool check_frame(const std::string& line) {
  const auto message = unless<RpcError>([&] { return parse_message(line); });
  if (!message) return false;
  check_answer(message->id, RpcError(Fault::unknown_method, message->method));
  check_body(*message, read_run_request);
  check_body(*message, read_session_request);
  check_body(*message, read_run_result);
  check_body(*message, read_question);
  check_body(*message, read_answer);
  check_body(*message, read_grant);
  return true;
}

bool check_supervision(const std::string& line) {
  return survives(line, parse_order, order_line) || survives(line, parse_report, report_line) ||
         survives(line, parse_handover, handover_label);
}

bool check_seatbelt_line(const std::string& line) {
  static const Confinement confinement{
      FileRules({{"/work", Effect::allow, Access::write}, {"/work/**/*.key", Effect::deny, Access::read}})};
  const auto entry = seatbelt::read_log_entry(line);
  if (!entry) return false;
  expect(entry->count > 0 && entry->tag.find('\n') == std::string::npos, "an entry has a count and a tag");
  const auto violation = seatbelt::violation_of(*entry, confinement);
  if (!violation) return true;
  expect(violation->kind != Kind::file || violation->target == tidy_path(violation->target),
         "a path is judged in one spelling");
  // The daemon kills a supervisor whose report it cannot read.
  const Report report = parse_report(report_line(report::Refused{*violation}));
  expect(std::get<report::Refused>(report).violation == *violation, "a violation reaches the daemon");
  return true;
}

bool check_log_line(const std::string& line) {
  return check_seatbelt_line(line) || survives(line, journal::parse, journal::line_of);
}

std::string without_escapes(std::string_view input, std::size_t step) {
  EscapeFilter filter;
  std::string plain;
  for (; !input.empty(); input.remove_prefix(std::min(step, input.size())))
    filter.add(input.substr(0, step), plain);
  filter.finish(plain);
  return plain;
}

}  // namespace

bool frames(std::string_view input) {
  expect(lines_of(input, 1 + (input.size() % 61)) == lines_of(input), "lines do not depend on packets");
  return count_any(input, check_frame);
}

bool supervision(std::string_view input) { return count_any(input, check_supervision); }

bool logs(std::string_view input) {
  const std::string plain = without_escapes(input, SIZE_MAX);
  expect(is_utf8(plain) && plain.find('\x1b') == std::string::npos, "filtered output is plain text");
  expect(without_escapes(input, 1 + (input.size() % 61)) == plain, "filtering does not depend on packets");
  return count_any(input, check_log_line);
}

}  // namespace sbx::fuzz
