#pragma once

#include "client/sbxctl/cli/command_line.hpp"
#include "protocol/messages/run_request.hpp"

namespace sbx::ctl {

/// From the options of `sbxctl run`. Throws a UsageError if they do not go together.
RunRequest run_request(const Arguments& arguments);

/// Those of `--value`.
TemplateValues values_of(const Arguments& arguments);

/// The value of `--timeout`.
std::optional<double> timeout_of(const Arguments& arguments);

}  // namespace sbx::ctl
