#include "client/undo/survey.hpp"

#include <fcntl.h>

#include "client/undo/no_follow_path.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {

std::string Survey::real(const std::string& path) const {
  for (std::string_view above = path; !foreseen_.empty() && !above.empty();
       above = above.substr(0, above.rfind('/'))) {
    const auto step = foreseen_.find(above);
    if (step == foreseen_.end()) continue;
    const bool leads_on = above.size() == path.size() || step->second.state.type == FileType::directory;
    return leads_on && !step->second.real.empty() ? step->second.real + path.substr(above.size()) : "";
  }
  return path;
}

const Survey::Step* Survey::mending_of(const FileState& state) const {
  const auto steps = mendings_.find(state.inode);
  if (steps == mendings_.end()) return nullptr;
  const Step* last = nullptr;
  for (const Step& step : steps->second) {
    if (step.mended && step.mended->looks_like(last != nullptr ? last->state : state)) last = &step;
  }
  return last;
}

FileState Survey::state(const std::string& path) const {
  if (const auto step = foreseen_.find(path); step != foreseen_.end()) return step->second.state;
  const std::string place = real(path);
  FileState present = place.empty() ? FileState() : NoFollowPath(place).state();
  if (const Step* mending = mending_of(present)) return mending->state;
  if (const auto mode = opened.find(path); mode != opened.end() && present.type == FileType::directory)
    present.mode = mode->second;
  return present;
}

Fd Survey::open(const std::string& path) const {
  const std::string place = real(path);
  if (place.empty()) throw SystemError(ENOENT, "it is gone");
  const Step* mending = foreseen_.contains(path) ? nullptr : mending_of(NoFollowPath(place).state());
  return NoFollowPath(mending != nullptr ? mending->real : place).open(O_RDONLY);
}

std::set<std::string> Survey::names(const std::string& path) const {
  std::set<std::string> found;
  if (const std::string place = real(path); !place.empty()) {
    for (std::string& name : NoFollowPath(place).names()) found.insert(std::move(name));
  }
  for (auto step = foreseen_.lower_bound(path + "/"); step != foreseen_.end() && is_within(step->first, path);
       ++step) {
    if (parent_path(step->first) == path) found.emplace(base_name(step->first));
  }
  return found;
}

Survey::Steps Survey::take_below(const std::string& path) {
  Steps taken;
  for (auto step = foreseen_.lower_bound(path + "/");
       step != foreseen_.end() && is_within(step->first, path);)
    taken.insert(foreseen_.extract(step++));
  return taken;
}

void Survey::foresee(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.mended) mendings_[step.mended->inode].push_back(step);
  }
  for (auto& [path, earlier] : foreseen_) {
    const auto others = mendings_.find(earlier.state.inode);
    if (others == mendings_.end()) continue;
    if (const Step& last = others->second.back(); last.mended == earlier.state) earlier = last;
  }
  Steps moved;
  for (const Step& step : steps) {
    if (step.carried.empty()) continue;
    for (auto& [path, below] : take_below(step.carried))
      moved[step.path + path.substr(step.carried.size())] = std::move(below);
  }
  for (const Step& step : steps) {
    if (!step.carried.empty()) take_below(step.path);
    foreseen_[step.path] = step;
  }
  foreseen_.merge(moved);
}

}  // namespace sbx
