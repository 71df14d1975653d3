#include "client/top/view.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "client/sbxctl/approve/dialog.hpp"
#include "client/sbxctl/cli/text_width.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx::ctl {

namespace {

std::string padded(std::string_view text, std::size_t columns) {
  const std::string cut = cut_to_width(printable(text, 4 * columns), columns);
  return cut + std::string(columns + 1 - std::min(width_of(cut), columns), ' ');
}

std::string as_text(std::string_view line) {
  constexpr std::size_t widest = 1000;
  return printable(join(split(line, '\t'), "    "), widest);
}

Line heading(const std::string& title, std::size_t columns) {
  const std::string start = "-- " + title + " ";
  return {start + std::string(columns - std::min(width_of(start), columns), '-'), Tone::strong};
}

std::string clock_of(const std::string& time) {
  const std::time_t seconds = parse_time(time, 0).value_or(0) / 1000;
  std::tm local{};
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%H:%M:%S", ::localtime_r(&seconds, &local))};
}

/// An agent's session has the agent's name and a long id, and any other the project's name and a short one.
std::string label_of(const Board& board, const std::string& name) {
  constexpr std::size_t longest_name = 18;
  const SessionRow* session = board.session(name);
  const std::string project(session != nullptr ? base_name(session->workspace) : "");
  return name.starts_with(project) ? name : project + "/" + name.substr(0, longest_name);
}

/// The heading, and as many of the lines as fit, with the chosen one among them.
void add_pane(Lines& screen, const Line& title, const Lines& lines, std::size_t rows) {
  if (rows == 0) return;
  const auto chosen =
      static_cast<std::size_t>(std::ranges::find(lines, true, &Line::is_chosen) - lines.begin());
  const std::size_t first = chosen < lines.size() && chosen + 2 > rows ? chosen + 2 - rows : 0;
  screen.push_back(title);
  for (std::size_t i = first; i < first + rows - 1; ++i)
    screen.push_back(i < lines.size() ? lines[i] : Line());
}

Lines session_lines(const Board& board, const Item& chosen) {
  Lines lines;
  for (const SessionRow& session : board.sessions) {
    lines.push_back({padded(label_of(board, session.name), 34) + printable(session.workspace), Tone::strong});
    for (const RunRow& run : session.runs) {
      const Tone ended = run.state == "exit 0" ? Tone::plain : Tone::bad;
      lines.push_back({(&run == chosen.run ? "> " : "  ") + padded(run.id, 7) + padded(run.state, 10) +
                           as_text(run.command),
                       run.has_ended ? ended : tone_of(run.state), &run == chosen.run});
    }
  }
  if (lines.empty()) lines.push_back({"No session is open."});
  return lines;
}

Lines refusal_lines(const Board& board, const Item& chosen) {
  Lines lines;
  for (const RefusalRow& refusal : board.refusals) {
    lines.push_back({(&refusal == chosen.refusal ? "> " : "  ") + clock_of(refusal.time) + " " +
                         padded(label_of(board, refusal.session), 20) + refusal.violation.operation + " " +
                         as_text(refusal.violation.target),
                     Tone::notable, &refusal == chosen.refusal});
  }
  return lines;
}

Lines question_lines(const Question& question, std::size_t columns) {
  Lines lines;
  Tone tone = Tone::plain;
  for (const auto& [margin, value] : lay_out_question(question, columns)) {
    const std::string_view label = trim(margin);
    if (label == "Take care") tone = Tone::bad;
    if (label == "A yes gives") tone = Tone::strong;
    const bool is_diff = tone == Tone::plain && !question.diff.empty();
    lines.push_back({margin + value, is_diff ? page_of(value).front().tone : tone});
  }
  return lines;
}

/// The end of it, since what a yes gives comes last.
Lines refusal_details(const RefusalRow& refusal, std::size_t columns) {
  const Violation& violation = refusal.violation;
  if (!refusal.remedy)
    return {{"Reason       " + as_text(violation.rule)}, {"No lasting grant can allow this."}};
  Question question;
  question.kind = name_of(violation.kind);
  question.operation = violation.operation;
  question.target = violation.target;
  question.grant = refusal.remedy->target;
  question.rule = violation.rule;
  question.guarded = violation.obstacle == Obstacle::guard;
  question.program = violation.program;
  Lines lines = question_lines(question, columns);
  lines.erase(lines.begin());
  return lines;
}

Lines run_details(const RunRow& run, std::size_t rows) {
  Lines lines;
  for (const auto& [label, names] : {std::pair{"Hosts: ", &run.hosts}, {"Logins: ", &run.logins}}) {
    if (!names->empty())
      lines.push_back({label + as_text(join({names->begin(), names->end()}, ", ")), Tone::good});
  }
  std::vector<std::string> output = split(run.output, '\n');
  if (!output.empty() && output.back().empty()) output.pop_back();
  const std::size_t room = rows - std::min(rows, lines.size());
  for (std::size_t i = output.size() - std::min(output.size(), room); i < output.size(); ++i) {
    // A progress bar draws over itself.
    std::string_view line = output[i];
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back({as_text(line.substr(line.rfind('\r') + 1))});
  }
  return lines;
}

void add_lists(Lines& screen, const Board& board, const Item& chosen, std::size_t rows, std::size_t columns) {
  const std::size_t refusals = board.refusals.empty() ? 0 : std::min(board.refusals.size() + 1, rows * 2 / 5);
  add_pane(screen, heading("Sessions", columns), session_lines(board, chosen), rows - refusals);
  add_pane(screen, heading("Refused", columns), refusal_lines(board, chosen), refusals);
}

/// As many on each line as fit.
Lines key_lines(const std::vector<std::string>& keys, std::size_t columns) {
  Lines lines;
  for (const std::string& key : keys) {
    if (lines.empty() || lines.back().text.size() + key.size() > columns) lines.push_back({"", Tone::strong});
    lines.back().text += key + "  ";
  }
  return lines;
}

std::vector<std::string> keys_for(const Board& board, const Viewpoint& viewpoint, const Item& chosen) {
  std::vector<std::string> keys;
  if (board.question) {
    for (const Offer& offer : offers_for(*board.question))
      keys.push_back(std::string("[") + offer.key + "] " + offer.label);
    return keys;
  }
  if (!viewpoint.page.empty()) return {"[arrows] scroll", "[u] undo", "[r] redo", "[q] back"};
  if (chosen.run != nullptr) keys = {"[Enter] changes", "[u] undo", "[r] redo", "[k] kill"};
  if (chosen.refusal != nullptr && chosen.refusal->remedy)
    keys = {"[s] allow for the session", "[a] always", "[x] silence"};
  append(keys, {"[arrows, Tab]", "[q] quit"});
  return keys;
}

void add_question(Lines& screen, const Board& board, Viewpoint& viewpoint, std::size_t rows,
                  std::size_t columns) {
  Lines lines = question_lines(board.question.value(), columns);
  const std::size_t shown = std::min(lines.size(), rows - 1);
  viewpoint.scroll = std::min(viewpoint.scroll, lines.size() - shown);
  const std::size_t above = lines.size() - shown - viewpoint.scroll;
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(above));
  add_lists(screen, board, {}, rows - shown - 1, columns);
  const std::string more = above == 0 ? "" : " (arrows: " + counted(above, "line") + " above)";
  add_pane(
      screen,
      heading("Question " + printable(board.question->id) + ": " + describe_moment(*board.question) + more,
              columns),
      lines, shown + 1);
}

Line summary_of(const Board& board) {
  std::uint64_t running = 0;
  for (const SessionRow& session : board.sessions)
    running += static_cast<std::uint64_t>(std::ranges::count(session.runs, false, &RunRow::has_ended));
  const auto questions = static_cast<std::uint64_t>(board.question ? board.waiting + 1 : 0);
  return {"sbx: " + counted(board.sessions.size(), "session") + ", " + std::to_string(running) +
              " running, " + counted(questions, "question"),
          questions == 0 ? Tone::plain : Tone::notable};
}

}  // namespace

std::vector<Item> items_of(const Board& board) {
  std::vector<Item> items;
  for (const SessionRow& session : board.sessions) {
    for (const RunRow& run : session.runs) items.push_back({run.id, &run});
  }
  for (const RefusalRow& refusal : board.refusals) items.push_back({.key = refusal.key, .refusal = &refusal});
  return items;
}

std::size_t position_of(const std::vector<Item>& items, const std::string& key) {
  return key.empty() ? 0
                     : static_cast<std::size_t>(std::ranges::find(items, key, &Item::key) - items.begin());
}

Lines page_of(std::string_view text) {
  Lines lines;
  for (const std::string& line : split(text, '\n')) {
    Tone tone = line.starts_with("@@") ? Tone::notable : Tone::plain;
    if (line.starts_with('+')) tone = Tone::good;
    if (line.starts_with('-')) tone = Tone::bad;
    lines.push_back({as_text(line), tone});
  }
  if (lines.empty()) lines.emplace_back();
  return lines;
}

Lines draw(const Board& board, Viewpoint& viewpoint, std::size_t rows, std::size_t columns) {
  const std::vector<Item> items = items_of(board);
  const std::size_t position = position_of(items, viewpoint.chosen);
  const Item chosen = position < items.size() ? items[position] : Item();
  const Lines keys = key_lines(keys_for(board, viewpoint, chosen), columns);
  constexpr std::size_t least_body = 6;
  const std::size_t body = std::max(rows, least_body + keys.size() + 2) - keys.size() - 2;

  Lines screen{summary_of(board)};
  if (board.question) {
    add_question(screen, board, viewpoint, body, columns);
  } else if (const Lines& page = viewpoint.page; !page.empty()) {
    viewpoint.scroll = std::min(viewpoint.scroll, page.size() - std::min(page.size(), body - 1));
    const auto first = page.begin() + static_cast<std::ptrdiff_t>(viewpoint.scroll);
    add_pane(screen, heading("Changes of " + printable(viewpoint.chosen), columns),
             {first, first + static_cast<std::ptrdiff_t>(std::min(page.size(), body - 1))}, body);
  } else if (chosen.refusal != nullptr) {
    const Lines lines = refusal_details(*chosen.refusal, columns);
    const std::size_t shown = std::min(lines.size(), body - 4);
    add_lists(screen, board, chosen, body - shown - 1, columns);
    add_pane(screen, heading("In " + printable(chosen.refusal->run), columns),
             {lines.end() - static_cast<std::ptrdiff_t>(shown), lines.end()}, shown + 1);
  } else {
    const std::size_t details = chosen.run != nullptr ? body / 3 : 0;
    add_lists(screen, board, chosen, body - details, columns);
    if (details != 0)
      add_pane(screen, heading("Output of " + chosen.key, columns), run_details(*chosen.run, details - 1),
               details);
  }
  screen.push_back(viewpoint.message);
  append(screen, keys);
  screen.resize(rows);
  for (Line& line : screen)
    line.text = cut_to_width(line.text.substr(0, line.text.find_last_not_of(' ') + 1), columns);
  return screen;
}

}  // namespace sbx::ctl
