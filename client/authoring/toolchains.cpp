#include "client/authoring/toolchains.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <list>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/git/repository.hpp"
#include "policy/lists.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

constexpr std::size_t max_answer_bytes = std::size_t{1} << 20U;

/// A running program, whose process group ends with this.
class Query {
 public:
  Query(const Words& words, const Environment& environment) {
    Pipe pipe = make_pipe();
    child_ = spawn(words, environment, {-1, pipe.write.get(), -1});
    output_ = std::move(pipe.read);
  }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() {
    ::kill(-child_, SIGKILL);
    wait_for(child_);
  }

  /// Cut short, it is whole lines only: half of an address could pass a user's name for a host.
  std::string answer(Clock::time_point deadline) {
    std::string text;
    std::array<char, 8192> chunk{};
    while (text.size() < max_answer_bytes && is_readable(deadline)) {
      const ssize_t size = ::read(output_.get(), chunk.data(), chunk.size());
      if (size <= 0) return text;
      text.append(chunk.data(), static_cast<std::size_t>(size));
    }
    return text.substr(0, text.rfind('\n') + 1);
  }

 private:
  [[nodiscard]] bool is_readable(Clock::time_point deadline) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    return await_readable({output_.get()}, left > 0 ? static_cast<int>(left) : 0).front();
  }

  pid_t child_;
  Fd output_;
};

/// Whether a confined command may have put it there. `project` is empty outside one.
bool is_projects(const std::string& path, const std::string& project) {
  if (!path.starts_with('/') || contains(split(path, '/'), "node_modules")) return true;
  try {
    return !project.empty() && (is_within(tidy_path(path), project) || is_within(real_path(path), project));
  } catch (const PolicyError&) {
    return true;
  }
}

/// The tools look for their interpreters on PATH too.
Environment for_queries(Environment environment, const std::string& project) {
  Words path = split(variable(environment, "PATH"), ':');
  std::erase_if(path, [&](const std::string& directory) { return is_projects(directory, project); });
  environment["PATH"] = join(path, ":");
  environment["PWD"] = "/";
  // Help stays on one line, and no launcher downloads the tool that it stands for.
  environment["COLUMNS"] = "1000";
  environment["COREPACK_ENABLE_NETWORK"] = "0";
  environment["GOTOOLCHAIN"] = "local";
  environment["npm_config_update_notifier"] = "false";
  return environment;
}

std::optional<std::string> find_program(const RegistrySource& source, const Environment& environment,
                                        const std::string& project) {
  for (const std::string& name : source.programs) {
    for (const std::string& path : programs_on_path(environment, name)) {
      if (!is_projects(path, project)) return path;
    }
  }
  return std::nullopt;
}

/// Maven's sample settings are mostly comments, with addresses in them.
std::string without_xml_comments(std::string text) {
  for (std::size_t at = text.find("<!--"); at != std::string::npos; at = text.find("<!--", at))
    text.erase(at, text.find("-->", at) - at);
  return text;
}

struct Inquiry {
  const RegistrySource* source = nullptr;
  std::string text;
  std::optional<Query> query;
};

void begin(Inquiry& inquiry, const std::string& program, const Environment& environment,
           const std::string& home) {
  const RegistrySource& source = *inquiry.source;
  if (!source.variable.empty()) inquiry.text = variable(environment, source.variable);
  if (!source.file.empty())
    inquiry.text =
        without_xml_comments(try_read_file(child_path(home, source.file), max_answer_bytes).value_or(""));
  if (source.arguments.empty()) return;
  Words words{program};
  append(words, split(source.arguments, ' '));
  try {
    inquiry.query.emplace(words, environment);
  } catch (const SystemError&) {
    // A tool that does not start names no registry, and the policy says so.
    return;
  }
}

std::vector<Toolchain> collect(std::list<Inquiry>& inquiries, Clock::time_point deadline,
                               const std::string& project) {
  std::vector<Toolchain> toolchains;
  std::set<std::string> offered;
  for (auto& [source, text, query] : inquiries) {
    const std::string name = source->programs.front();
    if (toolchains.empty() || toolchains.back().name != name) toolchains.push_back({name, {}});
    for (std::string& host : registry_hosts(query ? query->answer(deadline) : text, source->marker)) {
      if (const HostGroup* group = group_of(host)) host = group->name;
      toolchains.back().names_a_registry = true;
      if (offered.insert(host).second) toolchains.back().hosts.push_back(host);
    }
  }
  std::erase_if(toolchains, [](const Toolchain& one) { return one.names_a_registry && one.hosts.empty(); });
  for (const HostGroup& group : catalogue().groups) {
    const auto is_there = [&](const std::string& mark) {
      return host_disk().exists(child_path(project, mark));
    };
    if (!project.empty() && std::ranges::any_of(group.marks, is_there) && !offered.contains(group.name))
      toolchains.push_back({group.title, {group.name}});
  }
  return toolchains;
}

}  // namespace

std::vector<Toolchain> find_toolchains(Environment environment, const std::string& home,
                                       std::chrono::milliseconds limit) {
  std::string project = default_workspace(host_disk(), current_directory(), real_path(home));
  if (is_within(real_path(home), project)) project.clear();
  environment = for_queries(std::move(environment), project);
  check(::chdir("/"), "cannot change to /");
  std::list<Inquiry> inquiries;
  for (const RegistrySource& source : catalogue().registries) {
    const auto program = find_program(source, environment, project);
    if (!program) continue;
    inquiries.emplace_back().source = &source;
    begin(inquiries.back(), *program, environment, home);
  }
  return collect(inquiries, Clock::now() + limit, project);
}

}  // namespace sbx
