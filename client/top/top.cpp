#include "client/top/top.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "client/sbxctl/approve/dialog.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/top/screen.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {

namespace {

/// A key that was meant for what the screen showed a moment ago must not act on what it shows now.
constexpr std::chrono::milliseconds time_to_notice{400};
constexpr std::chrono::milliseconds between_glimpses{100};
constexpr int escape = 0x1b;

/// Undo has its own commands, with their checks and their words.
Printed run_sbxctl(std::vector<std::string> words) {
  words.insert(words.begin(), program_directory() + "/sbxctl");
  return run_to_end(words, current_environment());
}

}  // namespace

Top::Top() : client_(connect(Socket::admin)) {
  constexpr int entries = 300;
  const json::object snapshot = client_.call("events.subscribe");
  for (const Fields& session : Fields(snapshot).objects("sessions")) board_.add_session(session);
  for (const char* type : {"run", "refusal"}) {
    for_each_entry(client_, {{"type", type}, {"since", "24h"}, {"last", entries}},
                   [this](const Fields& entry) { board_.add_entry(entry); });
  }
  const json::object grants = client_.call("grant.list");
  for (const Fields& grant : Fields(grants).objects("grants")) board_.add_grant(grant);
  client_.call("approver.attach");
}

Item Top::chosen() const {
  const std::vector<Item> items = items_of(board_);
  const std::size_t position = position_of(items, viewpoint_.chosen);
  return position < items.size() ? items[position] : Item();
}

void Top::send(std::string_view method, json::object params, Replied then) {
  replies_[client_.send(method, std::move(params))] = std::move(then);
}

void Top::deliver() {
  const auto subject = [this] { return board_.question ? board_.question->id : ""; };
  const std::string before = subject();
  while (const auto message = client_.buffered()) {
    if (message->method == "event") board_.take_event(message->fields());
    if (message->method == "approval") board_.take_approval(message->fields());
    const auto reply = replies_.extract(message->id.is_int64() ? message->id.get_int64() : -1);
    if (reply && !message->error) reply.mapped()(message->fields());
    if (reply && message->error && message->error->fault() != Fault::unknown_run)
      viewpoint_.message = {printable(message->error->what()), Tone::bad};
  }
  if (chosen().key.empty() && viewpoint_.page.empty()) viewpoint_.chosen.clear();
  if (subject() == before) return;
  viewpoint_.scroll = 0;
  quiet_until_ = Clock::now() + time_to_notice;
}

int Top::watch() {
  const Item item = chosen();
  if (item.run == nullptr) return -1;
  constexpr std::size_t most = 1000;
  if (watched_.size() > most) watched_.clear();
  Watched& watched = watched_[item.key];
  if (watched.next == Clock::time_point::max()) return -1;
  if (const auto left = watched.next - Clock::now(); left > Clock::duration::zero())
    return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
  watched.next = Clock::time_point::max();
  send("run.watch", {{"run", item.key}, {"after", watched.version}},
       [this, run = item.key](const Fields& reply) {
         board_.take_glimpse(run, reply);
         if (!reply.flag("ended")) {
           watched_[run] = {reply.integer("version"), Clock::now() + between_glimpses};
           return;
         }
         send("ledger.read", {{"run", run}}, [this](const Fields& page) {
           for (const Fields& entry : page.objects("entries")) {
             if (entry.text("type") != "refusal") board_.add_entry(entry);
           }
         });
       });
  return -1;
}

void Top::move(int key) {
  const auto page = static_cast<std::ptrdiff_t>(Screen::rows() / 2);
  const std::map<int, std::ptrdiff_t> steps{
      {key_up, -1}, {key_down, 1}, {key_page_up, -page}, {key_page_down, page}};
  const auto step = [&](std::size_t from, int direction) {
    return static_cast<std::size_t>(std::max<std::ptrdiff_t>(
        static_cast<std::ptrdiff_t>(from) + direction * (steps.contains(key) ? steps.at(key) : 0), 0));
  };
  if (board_.question || !viewpoint_.page.empty()) {
    viewpoint_.scroll = step(viewpoint_.scroll, board_.question ? -1 : 1);
    return;
  }
  const std::vector<Item> items = items_of(board_);
  if (items.empty()) return;
  std::size_t position = step(position_of(items, viewpoint_.chosen), 1);
  if (key == '\t') position = chosen().run != nullptr ? items.size() - board_.refusals.size() : 0;
  viewpoint_.chosen = items[std::min(position, items.size() - 1)].key;
}

void Top::answer(int key) {
  const std::vector<Offer> offers = offers_for(board_.question.value());
  const auto offer = std::ranges::find(offers, key == '\n' ? 'd' : key, &Offer::key);
  // What a yes gives is on the screen only at the question's end.
  if (offer == offers.end() || std::exchange(viewpoint_.scroll, 0) != 0) return;
  send("approver.answer", to_json(offer->answer),
       [this, label = offer->label](const Fields&) { viewpoint_.message = {label + ".", Tone::good}; });
}

void Top::act_on_run(int key, const std::string& run) {
  if (key == 'k') {
    send("run.cancel", {{"run", run}},
         [this, run](const Fields&) { viewpoint_.message = {"Ended " + run + "."}; });
    return;
  }
  if (key != '\n' && key != 'u' && key != 'r') return;
  viewpoint_.chosen = run;
  viewpoint_.scroll = 0;
  const Printed printed =
      key == '\n' ? run_sbxctl({"changes", run, "--diff"}) : run_sbxctl({key == 'u' ? "undo" : "redo", run});
  viewpoint_.page = page_of(printed.text);
  if (key != '\n') {
    viewpoint_.message = {
        std::string(key == 'u' ? "Undo" : "Redo") + (printed.succeeded ? " is done." : " is not done."),
        printed.succeeded ? Tone::good : Tone::bad};
  }
}

void Top::act_on_refusal(int key, const RefusalRow& refusal) {
  if (!refusal.remedy || (key != 's' && key != 'a' && key != 'x')) return;
  // The list moves by itself, so a grant is only for a row that the user has gone to.
  if (std::exchange(viewpoint_.chosen, refusal.key) != refusal.key) return;
  send("grant.add",
       {{"session", refusal.session},
        {"effect", key == 'x' ? "deny" : "allow"},
        {"operation", name_of(refusal.remedy->right)},
        {"target", encode_bytes(refusal.remedy->target)},
        {"always", key != 's'},
        {"silent", key == 'x'}},
       [this, key](const Fields& grant) {
         viewpoint_.message = {std::string(key == 'x' ? "Silenced" : "Allowed") +
                                   ". To take that back: sbxctl revoke " + grant.text("id"),
                               Tone::good};
       });
}

bool Top::press(int key) {
  viewpoint_.message = {};
  const Item item = chosen();
  if (key == 'q' && (board_.question || viewpoint_.page.empty())) return false;
  if (key >= key_up || key == '\t') {
    move(key);
  } else if (Clock::now() < quiet_until_) {
    viewpoint_.message = {"The screen had just changed. Press the key again.", Tone::notable};
  } else if (board_.question) {
    answer(key);
  } else if (key == 'q' || key == escape) {
    viewpoint_ = {};
  } else if (item.run != nullptr) {
    act_on_run(key, item.key);
  } else if (item.refusal != nullptr) {
    act_on_refusal(key, *item.refusal);
  }
  return true;
}

void Top::run() {
  const SignalPipe signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  const Screen screen;
  for (std::string shown;;) {
    deliver();
    // The cursor follows the latest run, which may not be the one that the user is about to undo or kill.
    if (const std::string key = chosen().key; std::exchange(shown, key) != key && viewpoint_.chosen.empty())
      quiet_until_ = Clock::now() + time_to_notice;
    const int wait = watch();
    Screen::show(draw(board_, viewpoint_, Screen::rows(), Screen::columns()));
    // A new size interrupts this.
    std::array<pollfd, 3> sources{
        {{STDIN_FILENO, POLLIN, 0}, {client_.fd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
    static_cast<void>(await_events(sources, wait));
    if ((sources[0].revents & (POLLHUP | POLLERR)) != 0 || sources[2].revents != 0) return;
    const std::vector<int> keys = Screen::take_keys();
    // Several letters at once are a paste.
    const bool is_paste =
        std::ranges::count_if(keys, [](int key) { return key < key_up && key != '\t'; }) > 1;
    if (!is_paste && !std::ranges::all_of(keys, [this](int key) { return press(key); })) return;
    if (sources[1].revents != 0) client_.fill();
  }
}

}  // namespace sbx::ctl
