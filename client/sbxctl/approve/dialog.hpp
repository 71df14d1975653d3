#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/messages/question.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx::ctl {

/// One way of putting questions to the user.
class Dialog {
 public:
  Dialog() = default;
  Dialog(const Dialog&) = delete;
  Dialog& operator=(const Dialog&) = delete;
  virtual ~Dialog() = default;

  /// One of the approver's events: `ready`, `ask`, `queue`, `answered`, `withdrawn` or `error`.
  virtual void show(const json::object& event) = 0;
  /// What to wait on for answers; negative if nothing.
  [[nodiscard]] virtual int fd() const = 0;
  /// Once that is readable: the answers that have come. Nothing if no more ever will.
  virtual std::optional<std::vector<json::object>> read() = 0;
  [[nodiscard]] virtual bool is_asking() const { return false; }
};

/// An answer that a person can give, with its key and its words. The first is always to deny.
struct Offer {
  char key;
  std::string label;
  Answer answer;
  std::string caption{};  ///< Narrower than the label, so that a row of buttons fits a small screen.
};

std::vector<Offer> offers_for(const Question& question);
/// What the question is, as labelled lines that are safe to print.
std::vector<std::pair<std::string, std::string>> describe_question(const Question& question);
/// The same as rows of a margin and a text, together at most so wide. A long text goes on beside an empty
/// margin, so that no part of a command or a path can pass for a label.
std::vector<std::pair<std::string, std::string>> lay_out_question(const Question& question,
                                                                  std::size_t columns);
/// As in "a command waits".
std::string describe_moment(const Question& question);

}  // namespace sbx::ctl
