#pragma once

#include <string>

#include "tests/support/sandbox.hpp"

namespace sbx::test {

/// Servers on loopback, outside any session. Later commands find their ports in these variables:
///   PORT   HTTP, with the paths that site.cpp lists
///   PORT6  the same on ::1, or 0 without IPv6
///   TLS    the same over TLS, or 0 unless $OUTSIDE held `certificate` and `key`
///   ECHO   returns what it gets, and then "bye" once the client has stopped sending
///   DEAD   nobody listens, and no stranger can begin to; a server with SO_REUSEADDR may
class Site {
 public:
  explicit Site(Sandbox& box);

  /// The text with each $NAME above replaced.
  [[nodiscard]] std::string fill(std::string text) const;
  /// The options for a policy with these members of `network`, which are filled in. It pins app.test,
  /// a.app.test, b.a.app.test, myapp.test and other.test to 127.0.0.1, and six.test to ::1.
  [[nodiscard]] Words policy(const std::string& members = R"("allowedDomains": ["app.test"])") const;
  /// How many HTTP requests have arrived.
  [[nodiscard]] std::size_t requests() const;

 private:
  Sandbox& box_;
  Child servers_;
};

/// The Python text, after a few helpers that speak to the proxy; site.cpp describes them.
std::string client(const std::string& python);
/// Whether all are installed. If not, the test is marked as skipped.
bool has_programs(Sandbox& box, const Words& programs);
/// Whether the test may look names up. If not, it is marked as skipped.
bool may_look_up_names();

/// The shell text prints `expected`, succeeds, and nothing is reported.
void check_prints(Sandbox& box, const std::string& text, const std::string& expected, const Words& options);
/// The shell text fails, and all that is reported is a connection to `target`. Returns that violation.
Json check_unreached(Sandbox& box, const std::string& text, const std::string& target, const Words& options);

}  // namespace sbx::test
