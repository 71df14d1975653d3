#pragma once

// Declarations only: Boost.JSON is slow to compile, and most headers just pass its values on.
namespace boost::json {
class array;
class object;
class value;
}  // namespace boost::json

namespace sbx {
namespace json = boost::json;
}  // namespace sbx
