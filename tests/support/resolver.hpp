#pragma once

namespace sbx::test {

/// Whether this process and its children take loopback, in a network of their own, for their name server.
/// Only root can have that. A test may look a name up only then, since a fault in sbx would otherwise send
/// the query to the machine's own resolver.
bool has_own_resolver();

}  // namespace sbx::test
