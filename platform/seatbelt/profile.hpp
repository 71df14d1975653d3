#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/seatbelt/rule_filters.hpp"
#include "platform/supervision/supervision.hpp"

// From a confinement to a profile for `sandbox-exec`. Nothing here looks at the machine.
namespace sbx::seatbelt {

/// What a Mac adds to every policy. All paths are real.
struct Machine {
  std::vector<std::string> user_folders;  ///< The user's temporary and cache folders.
  std::vector<std::string> sockets;       ///< Those at which the user's programs listen.
};

/// Apple's own programs ignore TMPDIR, but take a folder of any name within the user's.
struct OwnFolders {
  static constexpr const char* prefix = "sbx-temp-";
  std::string owner;  ///< The session's temporary directory; empty if there is none.
  std::string name;

  static OwnFolders of(const Confinement& confinement);
};

/// Opens the session's own folders. Shares the user's folders if /tmp is shared, opens the sockets in the
/// session's temporary directory, and keeps the machine's own from being moved there. An unfiltered network
/// gets the resolver.
Confinement adapted(Confinement confinement, const Machine& machine);

/// What a profile says of one run.
struct RunSetting {
  std::string tag;                   ///< Ends each of its refusals in the log.
  std::string mark_prefix;           ///< Of the Mach names that only marks may open.
  std::vector<std::string> marks;    ///< Mach names by which its processes are known.
  std::vector<std::uint16_t> ports;  ///< Its supervisor's, on loopback.
  std::string launcher;              ///< The program that `sandbox-exec` starts.
  std::string terminal;              ///< Empty if it has none.
};

/// A sentence for each rule that a profile cannot hold.
std::vector<std::string> objections(const Confinement& confinement, const ExistingPart& existing_part);
/// Throws the first objection, if there is one.
std::string compile(const Confinement& confinement, const RunSetting& run, const ExistingPart& existing_part);
/// `sandbox-exec` takes no more than this, counted after it has compiled the text.
constexpr std::size_t largest_profile = 65535;

/// Whether the profile for the first gives something that one for the second would not. It errs towards yes.
bool gives_more(const Confinement& before, const Confinement& after);

}  // namespace sbx::seatbelt
