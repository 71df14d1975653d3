#include "client/sbxctl/approve/dialog.hpp"

#include <algorithm>

#include "policy/diff/unified_diff.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

/// How many bytes of the text go on one row. It ends after a space or a slash if one is near.
std::size_t row_length(std::string_view text, std::size_t columns) {
  std::size_t used = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    // Only a character of three or four bytes can be two columns wide.
    if (byte < 0x80 || byte >= 0xc0) used += byte >= 0xe0 ? 2 : 1;
    if (used <= columns) continue;
    const std::size_t gap = text.substr(0, at).find_last_of(" /");
    return gap != std::string_view::npos && gap >= at / 2 ? gap + 1 : at;
  }
  return text.size();
}

}  // namespace

std::vector<Offer> offers_for(const Question& question) {
  std::vector<Offer> offers{{'d', "Deny", {question.id, Choice::deny, false}, "Deny"}};
  const auto is_offered = [&](Choice choice) { return contains(question.choices, choice); };
  const auto offer = [&](char key, const std::string& label, const std::string& caption, Choice choice,
                         bool retry) {
    if (!is_offered(choice)) return;
    offers.push_back({key,
                      label + (retry ? ", and retry" : ""),
                      {question.id, choice, retry},
                      caption + (retry ? ",\nand retry" : "")});
  };
  offer('o', "Allow once", "Allow once", Choice::once, question.retry);
  offer('s', "Allow for the session", "Allow for session", Choice::session, question.retry);
  offer('a', "Allow always in this project", "Allow always here", Choice::always, question.retry);
  if (is_offered(Choice::always) && !is_within(question.grant, question.workspace)) {
    offer('e', "Allow always, in every project", "Allow everywhere", Choice::always, question.retry);
    offers.back().answer.everywhere = true;
  }
  if (question.retry) {
    offer('l', "Allow for the session, and let the agent adapt", "Allow for session,\nlet the agent adapt",
          Choice::session, false);
  }
  if (is_offered(Choice::always)) {
    offers.push_back(
        {'x', "Deny, and never ask again in this project", {.id = question.id, .silent = true}, "Never ask"});
  }
  return offers;
}

std::vector<std::pair<std::string, std::string>> describe_question(const Question& question) {
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](const char* label, const std::string& text, std::size_t limit) {
    if (!text.empty()) lines.emplace_back(label, printable(text, limit));
  };
  // What is granted is never shortened. It comes last, so that a long command cannot push it out of sight.
  add("Session", question.session + " in " + question.workspace, 300);
  const bool is_command = question.kind == name_of(Kind::command);
  if (!is_command) add("Command", question.command, 400);
  add("Program", question.program, 100);
  add("Agent says", question.reason, is_command ? SIZE_MAX : 600);
  if (!is_command && question.paths.empty()) add("Wants to", question.operation + " " + question.target, 600);
  add(is_command ? "Asked since" : "Reason", question.rule, 400);
  add("Directory", question.directory, SIZE_MAX);
  for (std::string& line : lines_of(question.diff)) {
    line.pop_back();
    add(lines.back().first == "Change" || lines.back().first.empty() ? "" : "Change",
        join(split(line, '\t'), "    "), SIZE_MAX);
  }
  if (question.guarded) add("Take care", describe_danger(question), SIZE_MAX);
  add("A yes gives", describe_grant(question), SIZE_MAX);
  return lines;
}

std::vector<std::pair<std::string, std::string>> lay_out_question(const Question& question,
                                                                  std::size_t columns) {
  constexpr std::size_t margin = 13;
  constexpr std::size_t narrowest = 2 * margin;
  std::vector<std::pair<std::string, std::string>> rows;
  for (auto [label, value] : describe_question(question)) {
    for (; !value.empty(); label.clear()) {
      const std::size_t length = row_length(value, std::max(columns, narrowest) - margin);
      label.resize(margin, ' ');
      rows.emplace_back(label, value.substr(0, length));
      value.erase(0, length);
    }
  }
  return rows;
}

std::string describe_moment(const Question& question) {
  if (question.when == Moment::in_place) return "a command is waiting";
  if (question.unsandboxed) return "a command wants to LEAVE THE SANDBOX";
  if (question.when == Moment::before_run)
    return question.run.empty() ? "an agent asks ahead" : "a command is about to start";
  return question.retry ? "a command has failed"
                        : "a command has failed, and cannot be retried as it has read its input";
}

}  // namespace sbx::ctl
