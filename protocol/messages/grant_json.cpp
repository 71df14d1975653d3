#include "protocol/messages/grant_json.hpp"

#include <boost/json/value.hpp>

#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {
namespace {

const char* owner_key(Span span) { return span == Span::always ? "repository" : "session"; }

WallTime time_in(const Fields& fields, std::string_view key) {
  const auto time = parse_time(fields.text(key), 0);
  if (!time) Fields::fail(key, "must be a time");
  return *time;
}

}  // namespace

json::object to_json(const Grant& grant) {
  json::object object{{"id", grant.id},
                      {"effect", name_of(grant.effect)},
                      {"operation", name_of(grant.permission.right)},
                      {"target", encode_bytes(grant.permission.target)},
                      {"scope", name_of(grant.span)},
                      {owner_key(grant.span), encode_bytes(grant.owner)},
                      {"created", format_time(grant.created)}};
  if (grant.expires) object["expires"] = format_time(*grant.expires);
  if (grant.is_silent) object["silent"] = true;
  if (!grant.workspace.empty()) object["workspace"] = encode_bytes(grant.workspace);
  return object;
}

Grant read_grant(const Fields& fields) {
  const auto span = fields.choice<Span>("scope");
  return {.id = fields.text("id"),
          .effect = fields.choice<Effect>("effect"),
          .permission = {fields.choice<Right>("operation"), fields.bytes("target")},
          .span = span,
          .owner = fields.text(owner_key(span)),
          .created = time_in(fields, "created"),
          .expires = fields.has("expires") ? std::optional(time_in(fields, "expires")) : std::nullopt,
          .workspace = fields.optional_text("workspace").value_or(""),
          .identity =
              static_cast<std::uint64_t>(fields.has("identity") ? fields.integer("identity", INT64_MIN) : 0),
          .is_silent = fields.flag("silent")};
}

}  // namespace sbx
