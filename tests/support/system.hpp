#pragma once

#include <ctime>
#include <string>

#include "platform/posix/files.hpp"
#include "tests/support/child.hpp"

// What the harness does differently on each system.
namespace sbx::test {

/// The back end that sbx chooses on a host that restricts nothing.
std::string best_backend();
/// These cases on Linux, and none elsewhere.
Words on_linux(const Words& cases);
/// The words that make the words after them run in this directory, in the same process.
Words in_directory(const std::string& directory);
timespec change_time(const FileStatus& status);

/// For root: takes a network, System V objects and a /tmp for this process alone, if that can be done.
bool isolate();
/// From now on, detached daemons and orphans count as this process's children, so none can hide.
void watch_descendants();
/// Makes a forked process that may have changed its user fit to run the tests.
void settle_as_child();

}  // namespace sbx::test
