// Many clients at once, while questions are answered and policies change. SBX_SOAK_COMMANDS sets the size.

#include <fcntl.h>

#include <atomic>
#include <cstdio>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr int clients = 64;
constexpr int sessions = 16;
constexpr int commands_between_changes = 25;

std::string request(const std::string& id, const std::string& method, const std::string& params) {
  return R"({"jsonrpc":"2.0","id":")" + id + R"(","method":")" + method + R"(","params":)" + params + "}\n";
}

std::string session_name(int number) { return to_wire("s" + std::to_string(number % sessions)); }

/// Catch's assertions are for one thread.
void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what.substr(0, 2000));
}

Json result_of(const Json& response) {
  expect(response.has("result"), response.dump());
  return response["result"];
}

/// A command, and all that must come of it. No two print the same or are refused the same.
struct Order {
  std::string fields;
  std::string out;
  std::string err{};
  std::string input{};
  Words refused{};
  int status = 0;
  bool background = false;
};

std::string shell(const std::string& text) { return R"("argv":["sh","-c",)" + to_wire(text) + "]"; }

std::string random_bytes(int seed) {
  std::mt19937 random(static_cast<unsigned>(seed));
  // One in 50 is more than a connection may have unread.
  std::string block(1 + (random() % 4000), '\0');
  for (char& byte : block) byte = static_cast<char>(random());
  std::string bytes = block;
  for (const bool large = random() % 50 == 0; large && bytes.size() < 600'000;) bytes += block;
  return bytes;
}

Order order_for(const Sandbox& box, int client, int number) {
  const std::string mark = "mark" + std::to_string(number);
  const std::string say = "printf " + mark;
  const std::string own = "/" + std::to_string(client);
  const auto overwrite = [&](const std::string& file) { return shell(say + " > " + file + "; cat " + file); };
  const auto refusal = [&](const std::string& file) {
    return Order{
        .fields = shell("{ echo > " + file + "; } 2> /dev/null; " + say), .out = mark, .refused = {file}};
  };
  switch (number % 10) {
    case 0: return {R"("argv":["printf",")" + mark + R"("])", mark};
    case 1:
      return {.fields = shell(say + "; " + say + "e >&2; exit " + std::to_string(number % 97)),
              .out = mark,
              .err = mark + "e",
              .status = number % 97};
    case 2:
      return {.fields = R"("argv":["cat"],"stdin":true)",
              .out = random_bytes(number),
              .input = random_bytes(number)};
    case 3: return refusal(box.home + "/.config/sbx/" + mark);
    case 4: return {overwrite(box.outside + "/yes" + own + "/file"), mark};
    case 5: return refusal(box.outside + "/no" + own + "/" + mark);
    case 6: return {R"("argv":["basename","/yes/)" + mark + R"("])", mark + "\n"};
    case 7: return {overwrite(box.workspace + own), mark};
    case 8: return {shell("echo " + mark) + R"(,"shape":{})", mark + "\n"};
    default: return {.fields = shell(say) + R"(,"background":true)", .out = mark, .background = true};
  }
}

/// Reads until the run has finished. Whatever comes on the connection must be of that run.
Order observe(Wire& wire, const std::string& run) {
  Order seen;
  for (;;) {
    const Json message = wire.receive().value();
    if (!message.has("method")) {
      result_of(message);
      continue;
    }
    const Json params = message["params"];
    const std::string method = message["method"].text();
    expect(params["run"].dump() == run, "the client of " + run + " got " + message.dump());
    if (method == "run.output")
      (params["stream"].text() == "stdout" ? seen.out : seen.err) += params["data"].text();
    if (method == "run.violation") seen.refused.push_back(params["violation"]["target"].text());
    if (method != "run.finished") continue;
    const Json result = params["result"];
    expect(column(result["violations"].items(), "target") == seen.refused &&
               result["verdict"].text() == (seen.refused.empty() ? "clean" : "denied") &&
               result["outcome"].text() == "exited",
           result.dump());
    seen.status = static_cast<int>(result["exitCode"].integer());
    return seen;
  }
}

Order observe_job(Wire& wire, const std::string& run) {
  const std::string named = R"({"run":)" + run + "}";
  const auto status =
      static_cast<int>(result_of(wire.call("run.wait", named))["result"]["exitCode"].integer());
  return {.fields = "", .out = result_of(wire.call("run.logs", named))["data"].text(), .status = status};
}

class Soak {
 public:
  explicit Soak(Sandbox& box) : box_(box), daemon_(box.daemon()) {
    box.prepare("mkdir -p ~/.config/sbx $OUTSIDE/{yes,no}/{0..63}");
    const Words policy = box.policy(commands_policy(R"("ask": ["basename *"])"));
    for (int number = 0; number < sessions; ++number) open_session(box, "s" + std::to_string(number), policy);
  }

  /// Runs the commands up to this number, and returns once all its clients have gone.
  void run_until(int last) {
    last_ = last;
    Wire approver = attached("admin", "approver.attach");
    Wire watcher = attached("broker", "events.subscribe");
    auto answering = std::async(std::launch::async, [&] { answer(approver); });
    auto watching = std::async(std::launch::async, [&] { watch(watcher); });
    std::vector<std::future<void>> working;
    working.reserve(clients);
    for (int client = 0; client < clients; ++client)
      working.push_back(std::async(std::launch::async, [this, client] { work(client); }));
    for (auto& one : working) CHECK_NOTHROW(one.get());
    for (const Wire* wire : {&approver, &watcher}) wire->send(request("last", "session.list", "{}"));
    answering.get();
    watching.get();
    next_ = last;
  }

  /// With no spare warden waiting, and no client.
  void come_to_rest() {
    administer(box_, {"policy", "reload"});
    REQUIRE(eventually([&] { return living_children(daemon_).empty(); }));
  }
  [[nodiscard]] std::size_t descriptors() const { return list_directory(AT_FDCWD, about("fd")).size(); }
  [[nodiscard]] long kilobytes(const std::string& field) const {
    const std::string status = read_file(about("status"));
    return std::stol(status.substr(status.find(field + ":") + field.size() + 1));
  }

  /// How many entries of the type the ledger has.
  long recorded(const std::string& type) {
    return std::stol(box_.bare("sbxctl log --json --type " + type + " | wc -l").out);
  }

  std::atomic<long> bytes = 0;
  std::atomic<long> refusals = 0;
  std::atomic<long> changes = 0;
  long answers = 0;
  std::map<std::string, long> events;

 private:
  [[nodiscard]] std::string about(const std::string& entry) const {
    return "/proc/" + std::to_string(daemon_) + "/" + entry;
  }

  [[nodiscard]] Wire attached(const std::string& socket, const std::string& method = "") const {
    Wire wire(box_.socket_path(socket));
    result_of(wire.call("hello", R"({"protocol":1})"));
    if (!method.empty()) result_of(wire.call(method));
    return wire;
  }

  void work(int client) {
    Wire wire = attached("broker");
    for (int number = next_++; number < last_; number = next_++) {
      if (number % commands_between_changes == 0) change_policy(number / commands_between_changes);
      carry_out(wire, client, order_for(box_, client, number));
    }
  }

  void carry_out(Wire& wire, int client, const Order& order) {
    wire.send(request("start", "run.start",
                      R"({"env":["PATH=/usr/bin:/bin"],"session":)" + session_name(client) + R"(,"cwd":)" +
                          to_wire(box_.workspace) + "," + order.fields + "}"));
    const std::string run = result_of(wire.receive().value())["run"].dump();
    if (!order.input.empty())
      wire.send(request("input", "run.input",
                        R"({"end":true,"run":)" + run + R"(,"data":)" + to_wire(order.input) + "}"));
    const Order seen = order.background ? observe_job(wire, run) : observe(wire, run);
    expect(seen.out == order.out && seen.err == order.err && seen.refused == order.refused &&
               seen.status == order.status,
           run + " " + order.fields + " gave " + std::to_string(seen.status) + " " + join(seen.refused, " ") +
               " " + seen.err + seen.out);
    bytes += std::ssize(seen.out) + std::ssize(seen.err);
    refusals += std::ssize(seen.refused);
  }

  /// Each reaches running commands and withdraws open questions, and none alters what a command may do.
  void change_policy(int turn) {
    Wire wire = attached("admin");
    const std::string session = R"({"session":)" + session_name(turn);
    ++changes;
    if (turn % 3 == 0) {
      const Json reloaded = result_of(wire.call("policy.reload", session + "}"))["sessions"][0];
      return expect(reloaded["reloaded"].flag(), reloaded.dump());
    }
    const std::string rule =
        turn % 3 == 1 ? R"("effect":"allow","operation":"write")" : R"("effect":"deny","operation":"write")";
    const Json grant =
        result_of(wire.call("grant.add", session + "," + rule + R"(,"target":)" +
                                             to_wire(box_.outside + "/other" + std::to_string(turn)) + "}"));
    result_of(wire.call("grant.revoke", R"({"id":)" + grant["id"].dump() + "}"));
    ++changes;
  }

  static bool is_last(const Json& message) { return message.has("id") && message["id"].text() == "last"; }

  void answer(Wire& wire) {
    for (Json message = wire.receive().value(); !is_last(message); message = wire.receive().value()) {
      // An answer that a change has overtaken gets an error, and the question comes again.
      if (message.has("result")) ++answers;
      if (!message.has("method") || message["params"]["event"].text() != "ask") continue;
      const Json question = message["params"];
      const bool yes = question["target"].text().find("/yes/") != std::string::npos;
      wire.send(request(
          "answer", "approver.answer",
          R"({"id":)" + question["id"].dump() + (yes ? R"(,"choice":"once"})" : R"(,"choice":"deny"})")));
    }
  }

  void watch(Wire& wire) {
    for (Json message = wire.receive().value(); !is_last(message); message = wire.receive().value())
      ++events[message["params"]["event"].text()];
  }

  Sandbox& box_;
  pid_t daemon_;
  std::atomic<int> next_ = 0;
  int last_ = 0;
};

TEST_CASE("under load nothing is lost or misdelivered, and the daemon does not grow", "[soak][promise-4]") {
  const int total = parse_number<int>(variable(current_environment(), "SBX_SOAK_COMMANDS")).value_or(600);
  const int rounds = std::clamp(total / 200, 3, 20);
  Sandbox box;
  Soak soak(box);
  soak.come_to_rest();
  const std::size_t descriptors = soak.descriptors();
  std::vector<long> memory;
  for (int round = 1; round <= rounds; ++round) {
    const int done = static_cast<int>(std::int64_t{total} * round / rounds);
    soak.run_until(done);
    soak.come_to_rest();
    std::size_t open = 0;
    REQUIRE(eventually([&] { return (open = soak.descriptors()) <= descriptors; }));
    memory.push_back(soak.kilobytes("VmRSS"));
    std::printf(
        "%d commands, %ld bytes, %ld refusals, %ld answers, %ld changes; the daemon has %zu descriptors and "
        "%ld KiB, at most %ld\n",
        done, soak.bytes.load(), soak.refusals.load(), soak.answers, soak.changes.load(), open, memory.back(),
        soak.kilobytes("VmHWM"));
    static_cast<void>(std::fflush(stdout));
    REQUIRE(soak.events["run-finished"] == done);
  }
  CHECK(soak.events["violation"] == soak.refusals);
  CHECK(soak.recorded("run") == total);
  CHECK(soak.recorded("refusal") == soak.refusals);
  CHECK(soak.answers >= total / 10 * 3L);
  // By then its caches have filled. The least of the last rounds counts, since a heap's top comes and goes.
  const long warm = memory.at(memory.size() / 4);
  // A sanitizer, which shows by the terabytes that it reserves, holds on to what is freed.
  const bool is_sanitized = soak.kilobytes("VmSize") > 1L << 30;
  if (!is_sanitized) CHECK(std::min(memory.back(), memory.at(memory.size() - 2)) < warm + 4096);
}

}  // namespace
}  // namespace sbx::test
