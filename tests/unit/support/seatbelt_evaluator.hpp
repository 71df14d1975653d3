#pragma once

#include <regex.h>

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "platform/seatbelt/profile.hpp"

namespace sbx {

/// One thing that a program asks of the kernel.
struct Act {
  std::string operation;
  std::string target;  ///< A path as the disk spells it, a Mach name, or `host:port`.
  std::string type = "REGULAR-FILE";
};

/// Seatbelt as far as it is known, sharing no code with the compiler. Filters heed letter case.
class Evaluator {
 public:
  explicit Evaluator(std::string_view text) {
    for (skip_space(text); !text.empty(); skip_space(text)) statements_.push_back(read(text));
  }

  /// Throws if the answer depends on whether a narrower operation outranks its wildcard.
  [[nodiscard]] bool allows(const Act& act) const {
    int best = 0;
    bool by_order = false;
    bool by_rank = false;
    for (const Form& statement : statements_) {
      const int rank = rank_of(statement, act);
      if (rank == 0) continue;
      by_order = statement.items[0].text == "allow";
      if (rank >= best) by_rank = by_order;
      best = std::max(best, rank);
    }
    if (by_order != by_rank) throw std::logic_error("order and rank differ on " + act.operation);
    return by_rank;
  }

  [[nodiscard]] bool allows(const std::string& path, Access access) const {
    constexpr std::array operations{"file-read-data", "file-write-data", "file-write-unlink"};
    return allows({operations.at(static_cast<std::size_t>(access)), path});
  }

  [[nodiscard]] std::size_t statement_count() const { return statements_.size(); }

 private:
  struct Form {
    std::string text;
    std::vector<Form> items;
  };

  static void skip_space(std::string_view& text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \n")));
  }

  static char take(std::string_view& text) {
    const char letter = text.at(0);
    text.remove_prefix(1);
    return letter;
  }

  static Form read(std::string_view& text) {
    Form form;
    const char first = take(text);
    if (first == '(') {
      for (skip_space(text); text.at(0) != ')'; skip_space(text)) form.items.push_back(read(text));
      take(text);
    } else if (first == '"') {
      for (char letter = take(text); letter != '"'; letter = take(text)) {
        const bool escaped = letter == '\\';
        if (escaped) letter = take(text);
        form.text += escaped && letter == 'n' ? '\n' : letter;
      }
    } else {
      form.text = first;
      while (text.at(0) != ' ' && text[0] != '\n' && text[0] != ')') form.text += take(text);
    }
    return form;
  }

  /// 0 if the statement says nothing of the act; else higher for a narrower operation.
  [[nodiscard]] int rank_of(const Form& statement, const Act& act) const {
    int rank = 0;
    std::vector<const Form*> filters;
    for (const Form& item : statement.items) {
      const std::string_view word = item.text;
      if (word == "default") rank = std::max(rank, 1);
      if (word.ends_with('*') && act.operation.starts_with(word.substr(0, word.size() - 1)))
        rank = std::max(rank, 2);
      if (word == act.operation) rank = 3;
      if (!item.items.empty() && item.items[0].text != "with") filters.push_back(&item);
    }
    const auto holds = [&](const Form* filter) { return matches(*filter, act); };
    return rank != 0 && (filters.empty() || std::ranges::any_of(filters, holds)) ? rank : 0;
  }

  [[nodiscard]] bool matches(const Form& filter, const Act& act) const {
    const std::string& kind = filter.items.at(0).text;
    const std::string& value = filter.items.back().text;
    const std::string& target = act.target;
    const auto holds = [&](const Form& part) { return matches(part, act); };
    if (kind == "require-all") return std::all_of(filter.items.begin() + 1, filter.items.end(), holds);
    if (kind == "require-any") return std::any_of(filter.items.begin() + 1, filter.items.end(), holds);
    if (kind == "require-not") return !holds(filter.items.at(1));
    if (kind == "literal" || kind == "global-name") return target == value;
    if (kind == "subpath") return target == value || target.starts_with(value == "/" ? value : value + "/");
    if (kind == "global-name-prefix") return target.starts_with(value);
    if (kind == "vnode-type") return act.type == value;
    if (kind == "regex") return ::regexec(compiled(value), target.c_str(), 0, nullptr, 0) == 0;
    if (kind == "extension" || kind == "xpc-service-name-prefix") return false;
    if (kind != "remote" && kind != "local") throw std::logic_error("unknown filter " + kind);
    if (target.starts_with('/')) return false;
    if (value.starts_with("*:") && target.ends_with(value.substr(1))) return true;
    return value == "*:*" || value == target || (value == "localhost:*" && target.starts_with("localhost:"));
  }

  const regex_t* compiled(const std::string& text) const {
    std::shared_ptr<regex_t>& known = regexes_[text];
    if (known) return known.get();
    auto regex = std::make_unique<regex_t>();
    if (::regcomp(regex.get(), text.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
      throw std::logic_error("bad regex " + text);
    known.reset(regex.release(), [](regex_t* used) {
      ::regfree(used);
      delete used;
    });
    return known.get();
  }

  std::vector<Form> statements_;
  mutable std::map<std::string, std::shared_ptr<regex_t>> regexes_;
};

inline std::string nothing_exists(const std::string&) { return "/"; }

inline std::string profile_of(const Confinement& confinement,
                              const seatbelt::ExistingPart& existing_part = nothing_exists) {
  return seatbelt::compile(
      confinement, {"sbx-tag", "sbx.", {"sbx.7"}, {50001, 50002}, "/opt/sbx/sbx-warden", "/dev/ttys004"},
      existing_part);
}

}  // namespace sbx
