#pragma once

#include <string>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

/// A policy whose `commands` has these keys, given as JSON text without the braces.
std::string commands_policy(const std::string& keys);
/// Opens the session "app" under that policy, and returns the options that name it.
Words open_with_commands(Sandbox& box, const std::string& keys);
/// Makes ~/NAME a program that keeps its input in ~/NAME.asked, and then runs the shell text.
/// Returns it as the JSON list that a policy names it by.
std::string advisor(Sandbox& box, const std::string& name, const std::string& text);
/// The parameters of `run.start` in the session "app", with these fields.
std::string start_params(const Sandbox& box, const std::string& fields);

/// The run was refused before it started, with this approval, and its notice holds the text.
void check_withheld(const Finished& ran, const std::string& approval, const std::string& text = "");

}  // namespace sbx::test
