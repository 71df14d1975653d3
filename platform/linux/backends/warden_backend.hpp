#pragma once

#include "platform/backend/backend.hpp"

namespace sbx {

std::unique_ptr<Backend> make_warden_backend(const std::string& programs);

}  // namespace sbx
