#include "protocol/messages/reason_words.hpp"

#include <algorithm>
#include <array>

namespace sbx {

namespace {

constexpr auto clauses = std::to_array<std::pair<Reason, std::string_view>>({
    {Reason::closed_memory, "a program that may be run but not read cannot be watched"},
    {Reason::no_descriptor_copies, "this container forbids pidfd_getfd; give it SYS_PTRACE"},
    {Reason::device, "devices stay as they are"},
    {Reason::second_proc, "a second /proc is closed"},
    {Reason::foreign_process_file, "belongs to a process outside this run"},
    {Reason::link_for_root, "a link here would move a writable root; its directory is not writable"},
    {Reason::socket_move, "it could bring another socket under allowUnixSockets"},
    {Reason::new_program, "a program in a place that is newer than this run; it works in the next run"},
    {Reason::public_address, "servers listen on loopback only; use 127.0.0.1"},
    {Reason::public_device, "servers listen on loopback only"},
    {Reason::foreign_port, "a local port that is not this session's"},
    {Reason::datagram_lookup,
     "no name server can be put at that address; use TCP, or the proxy in HTTPS_PROXY"},
    {Reason::datagram, "datagrams stay in the session unless the network is open and denies no host"},
    {Reason::foreign_object, "only the session's own objects can be reached"},
    {Reason::foreign_process, "only the session's own processes can be reached"},
    {Reason::foreign_tracee, "only this run's own processes can be traced; start both in one command"},
    {Reason::seccomp_stops, "they would miss the calls that the sandbox watches; trace without them"},
    {Reason::privilege, "commands keep none of root's power over the machine"},
    {Reason::no_namespace, "this machine allows no namespace to keep it in"},
    {Reason::old_landlock, "this kernel's Landlock cannot confine one"},
    {Reason::socket_family, "only Unix, TCP, UDP and route netlink sockets can be confined"},
    {Reason::source_route, "it would lead past the address that was judged"},
    {Reason::own_sandbox, "a command cannot start a sandbox or container of its own"},
    {Reason::fast_open, "it connects without connect()"},
    {Reason::shared_with_host, "these are shared with the host"},
    {Reason::file_system_change, "it changes files in ways that no rule covers"},
    {Reason::unseen_call, "the sandbox cannot see what this call does"},
    {Reason::link_on_the_way, "only a directory may stand on the way to a protected path"},
    {Reason::too_many_links, "it leads through too many links to be checked"},
    {Reason::too_many_entries, "it holds over two million entries, too many to check"},
    {Reason::unlistable, "it may hold a protected path, and cannot be listed or is too deep"},
    {Reason::rebase_command, "git would run a line of it outside the sandbox"},
    {Reason::cut_short, "its writer was killed, or the disk is full"},
    {Reason::unparsable, "it cannot be parsed"},
    {Reason::risky_line, "it has a line that may run code"},
    {Reason::other_repository, "it points git at another repository"},
    {Reason::scratch_repository, "it points git at a repository in a temporary directory"},
    {Reason::other_directory, "it points git at another directory"},
    {Reason::closed_work_tree, "it names a work tree that commands may not change"},
    {Reason::not_plain, "it is too large, or no plain file"},
    {Reason::link, "it is a link"},
    {Reason::unknown_remote, "a remote may only be led to a host that is allowed"},
    {Reason::unreadable_config, "the configuration cannot be read"},
    {Reason::on_the_way, "only a directory may stand on the way to {}"},
    {Reason::risky_key, "{} is not among the harmless keys"},
    {Reason::risky_word, "it holds {}"},
    {Reason::already_named, "git would run {}, which is there already"},
    {Reason::odd_address, "{} is no plain address"},
    {Reason::writable_remote, "{} leads to a repository whose hooks commands can write"},
    {Reason::secret, "{}"},
    {Reason::hooks, "without this, the project's hooks are not installed"},
});
static_assert(clauses.size() + 1 == static_cast<std::size_t>(Reason::count), "a clause for each reason");

}  // namespace

std::string in_words(const std::string& rule, const Cause& cause) {
  const auto* row = std::ranges::find_if(clauses, [&](const auto& one) { return one.first == cause.reason; });
  if (row == clauses.end()) return rule;
  std::string clause(row->second);
  if (const std::size_t at = clause.find("{}"); at != std::string::npos) clause.replace(at, 2, cause.subject);
  return rule.empty() ? clause : rule + ": " + clause;
}

}  // namespace sbx
