#pragma once

#include <chrono>
#include <functional>

namespace sbx::test {

/// How long any one wait may last. It only turns a hang into a failure, so it suits a loaded machine.
constexpr std::chrono::seconds patience{40};

/// Polls until the condition holds. False if patience ran out.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace sbx::test
