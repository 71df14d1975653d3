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

/// A file as it is after an edit, with all that the edit takes away and nothing that it gives. Throws a
/// PolicyError if that cannot be told.
Document without_widening(const Document& edited, const Document& earlier);

}  // namespace sbx
