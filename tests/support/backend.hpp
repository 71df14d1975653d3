#pragma once

#include <string>

#include "tests/support/child.hpp"

// Which back end the tests run on. SBX_TEST_BACKEND names one, and SBX_TEST_HOST gives the limits, as
// tests/programs/restricted_host.cpp takes them, under which every process starts.
namespace sbx::test {

/// The options that ask for the back end; none if sbx is to choose.
Words backend_options();
/// The back end that runs are expected to get.
std::string backend();
/// Whether it sees every refusal, and answers each with a known errno.
bool sees_refusals();
/// Whether its rules are mounts, which hold only for what exists, in namespaces of each run's own.
bool uses_mounts();
/// These cases, unless the rules are mounts.
Words unless_mounts(const Words& cases);
/// The limits of the host that the tests pretend to be on.
std::string pretended_host();

}  // namespace sbx::test
