#pragma once

#include <poll.h>

#include <map>
#include <memory>

#include "client/client.hpp"
#include "client/sbxctl/approve/dialog.hpp"

namespace sbx::ctl {

/// Joins a dialog to the daemon's queue, on a connection of its own.
class Approver {
 public:
  /// Returns once it is attached: to one session's questions, or to all. With `only`, it ends with that
  /// question, or at once if that is not the one being asked.
  Approver(std::unique_ptr<Dialog> dialog, const std::optional<std::string>& session, std::string only = "");

  [[nodiscard]] bool is_done() const { return ended_ && sent_.empty(); }
  /// To be polled, and then passed to `serve`.
  [[nodiscard]] std::vector<pollfd> sources() const;
  /// Returns false once the dialog has ended and its answers are through. Throws if the daemon has gone.
  bool serve(const std::vector<pollfd>& polled);
  [[nodiscard]] bool is_asking() const { return dialog_->is_asking(); }
  /// Also closes the dialog. Nothing else may be called after this.
  void detach() {
    client_.reset();
    dialog_.reset();
  }

 private:
  void deliver();
  void show(const json::object& event);
  void take_answers();

  std::unique_ptr<Dialog> dialog_;
  std::optional<Client> client_;
  std::map<std::int64_t, json::value> sent_;  ///< The question's id for each answer on its way.
  std::string only_;
  bool is_shown_ = false;  ///< That one.
  bool ended_ = false;
};

}  // namespace sbx::ctl
