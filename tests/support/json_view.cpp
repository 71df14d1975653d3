#include "tests/support/json_view.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <stdexcept>

#include "protocol/rpc/bytes.hpp"

namespace sbx::test {

Json::Json() : value_(std::make_shared<json::value>()) {}

Json::Json(std::string_view text) {
  boost::system::error_code error;
  value_ = std::make_shared<json::value>(json::parse(text, error));
  if (error) throw std::runtime_error("not JSON: " + std::string(text));
}

void Json::expect(bool holds, std::string_view what) const {
  if (!holds) throw std::runtime_error("expected " + std::string(what) + " in " + dump());
}

bool Json::has(std::string_view key) const {
  return value_->is_object() && value_->get_object().contains(key);
}

Json Json::operator[](std::string_view key) const {
  expect(has(key), key);
  return {*this, value_->at(key)};
}

Json Json::operator[](std::size_t index) const {
  expect(value_->is_array() && index < value_->get_array().size(), "item " + std::to_string(index));
  return {*this, value_->at(index)};
}

std::vector<Json> Json::items() const {
  expect(value_->is_array(), "a list");
  std::vector<Json> items;
  for (const json::value& item : value_->get_array()) items.push_back({*this, item});
  return items;
}

std::string Json::text() const {
  auto bytes = decode_bytes(*value_);
  expect(bytes.has_value(), "a string");
  return std::move(*bytes);
}

std::int64_t Json::integer() const {
  expect(value_->is_int64(), "an integer");
  return value_->get_int64();
}

bool Json::flag() const {
  expect(value_->is_bool(), "true or false");
  return value_->get_bool();
}

std::string Json::dump() const { return json::serialize(*value_); }

std::string to_wire(std::string_view bytes) { return json::serialize(encode_bytes(bytes)); }

}  // namespace sbx::test
