#pragma once

#include <string>
#include <vector>

#include "policy/load/document.hpp"

namespace sbx {

struct Narrowing {
  Document document;                  ///< Only what cannot widen any policy.
  std::vector<std::string> left_out;  ///< Each other setting, as its key and its value.
};

/// For a project that is not trusted, and for a child session.
Narrowing narrowing_part(Document document);

}  // namespace sbx
