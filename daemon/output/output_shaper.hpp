#pragma once

#include <string>
#include <string_view>
#include "protocol/output_shape.hpp"

namespace sbx {

/// Makes a stream of bytes fit for a model: UTF-8 without terminal escapes, and only its head and its tail.
/// Its memory depends on the limits alone, and its result not on how the stream was divided.
class OutputShaper {
 public:
  struct Shaped {
    std::string text;  ///< Within all three limits, the marks of its cuts included.
    OutputCuts cuts;
  };

  /// The limits are at least 3 lines, 40 characters and 200 bytes.
  explicit OutputShaper(const OutputLimits& limits);

  void add(std::string_view bytes);
  Shaped finish();
};

}  // namespace sbx
