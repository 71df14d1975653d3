#pragma once

#include "client/undo/undo_plan.hpp"

namespace sbx {

/// A later commit needs the objects that a run added to its repository, though their files have not changed.
/// So they stay if the repository has been used since; git clears away those that nothing needs.
void spare_git_objects(UndoPlan& plan, const Survey& survey);

}  // namespace sbx
