#include "client/sbxctl/dialog.hpp"

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

std::vector<Offer> offers_for(const Question& question) {
  const std::string retry = question.retry ? ", and retry" : "";
  std::vector<Offer> offers{{'d', "Deny", {question.id, Choice::deny, false}}};
  const auto offer = [&](char key, const std::string& label, Choice choice, bool with_retry) {
    if (contains(question.choices, choice)) offers.push_back({key, label, {question.id, choice, with_retry}});
  };
  offer('o', "Allow once" + retry, Choice::once, question.retry);
  offer('s', "Allow for the session" + retry, Choice::session, question.retry);
  offer('a', "Allow always in this project" + retry, Choice::always, question.retry);
  if (question.retry) offer('l', "Allow for the session, and let the agent adapt", Choice::session, false);
  return offers;
}

std::vector<std::pair<std::string, std::string>> describe_question(const Question& question) {
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](const char* label, const std::string& text, std::size_t limit) {
    if (!text.empty()) lines.emplace_back(label, printable(text, limit));
  };
  // What is granted is never shortened. It comes last, so that a long command cannot push it out of sight.
  add("Session", question.session + " in " + question.workspace, 300);
  add("Command", question.command, 400);
  add("Program", question.program, 100);
  add("Agent says", question.reason, 600);
  add("Wants to", question.operation + " " + question.target, 600);
  add("Refused by", question.rule, 400);
  if (question.guarded)
    add("Take care", "this is a credential, a device, or code that will run outside the sandbox", SIZE_MAX);
  add("A yes gives", describe_grant(question), SIZE_MAX);
  return lines;
}

std::string describe_moment(const Question& question) {
  if (question.when == Moment::in_place) return "a command is waiting";
  if (question.when == Moment::before_run) return "an agent asks ahead";
  return question.retry ? "a command has failed"
                        : "a command has failed, and cannot be retried as it has read its input";
}

}  // namespace sbx::ctl
