#include "protocol/messages/rule_json.hpp"

#include <boost/json/value.hpp>

#include "protocol/rpc/bytes.hpp"

namespace sbx {

json::object to_json(const FileRule& rule) {
  return {{"effect", name_of(rule.effect)},     {"access", name_of(rule.access)},
          {"path", encode_bytes(rule.pattern)}, {"rank", name_of(rule.rank)},
          {"layer", name_of(rule.layer)},       {"origin", encode_bytes(rule.origin)}};
}

FileRule read_file_rule(const Fields& fields) {
  return {fields.text("path"),         fields.choice<Effect>("effect"), fields.choice<Access>("access"),
          fields.choice<Rank>("rank"), fields.choice<Layer>("layer"),   fields.text("origin")};
}

}  // namespace sbx
