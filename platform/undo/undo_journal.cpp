#include "platform/undo/undo_journal.hpp"

#include "platform/posix/files.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

namespace journal {

namespace {

/// The bits of the number, which may not fit a signed one.
std::int64_t bits(std::uint64_t number) { return static_cast<std::int64_t>(number); }

std::int64_t number_at(const Fields& fields, const char* key) {
  return fields.has(key) ? fields.integer(key, INT64_MIN) : 0;
}

std::uint64_t bits_at(const Fields& fields, const char* key) {
  return static_cast<std::uint64_t>(number_at(fields, key));
}

json::object entry(const char* key, const std::string& path, const FileState& state) {
  json::object object;
  object.reserve(12);
  object.emplace(key, encode_bytes(path));
  object.emplace("type", name_of(state.type));
  if (state.type == FileType::absent) return object;
  object.emplace("mode", state.mode);
  object.emplace("size", state.size);
  object.emplace("modified", state.modified);
  object.emplace("owner", state.owner);
  object.emplace("group", state.group);
  object.emplace("inode", bits(state.inode));
  object.emplace("object", state.object);
  if (state.type == FileType::link) object.emplace("target", encode_bytes(state.target));
  if (state.changed != 0) object.emplace("changed", state.changed);
  if (state.digest != 0) object.emplace("digest", bits(state.digest));
  if (state.is_tree) object.emplace("tree", true);
  return object;
}

FileState read_state(const Fields& fields) {
  const auto type = fields.choice<FileType>("type");
  if (type == FileType::absent) return {};
  const auto number = [&](const char* key) {
    return static_cast<unsigned>(fields.integer(key, 0, UINT32_MAX));
  };
  return {type,
          number("mode"),
          fields.integer("size"),
          fields.integer("modified", INT64_MIN),
          fields.optional_text("target").value_or(""),
          number("owner"),
          number("group"),
          bits_at(fields, "inode"),
          fields.integer("object"),
          number_at(fields, "changed"),
          bits_at(fields, "digest"),
          fields.has("tree")};
}

json::object to_json(const Header& header) {
  json::object object{{"sbxUndo", undo_version},     {"run", header.run},
                      {"session", header.session},   {"expires", header.expires},
                      {"lifetime", header.lifetime}, {"workspace", encode_bytes(header.workspace)},
                      {"by", name_of(header.author)}};
  if (!header.turn.empty()) object["turn"] = encode_bytes(header.turn);
  if (!header.part_of.empty()) object["partOf"] = header.part_of;
  return object;
}
json::object to_json(const Before& before) {
  json::object object = entry("before", before.path, before.state);
  if (before.is_in_cache) object.emplace("cache", true);
  return object;
}
json::object to_json(const After& after) { return entry("after", after.path, after.state); }
json::object to_json(const Shared& shared) { return {{"shared", encode_bytes(shared.path)}}; }
json::object to_json(const Content& content) {
  json::object object{{name_of(content.fate), content.object}};
  if (content.tail != 0) object.emplace("tail", bits(content.tail));
  if (!content.reason.empty()) object.emplace("reason", encode_bytes(content.reason));
  return object;
}
json::object to_json(const Gap& gap) { return {{"gap", encode_bytes(gap.reason)}}; }
json::object to_json(const Progress& progress) {
  return {{"undo", encode_bytes(progress.path)}, {"step", name_of(progress.step)}};
}
json::object to_json(const Restored& restored) {
  return {{"restored", bits(restored.now.first)},
          {"changed", restored.now.second},
          {"was", bits(restored.was.first)},
          {"wasChanged", restored.was.second}};
}

Header read_header(const Fields& fields) {
  const std::int64_t version = fields.integer("sbxUndo");
  if (version > undo_version)
    throw RpcError(Fault::unsupported_protocol, "that undo data is from a newer sbx; upgrade sbx");
  Header header{fields.text("run"), fields.text("session"), fields.integer("expires")};
  if (version == 1) return header;
  header.lifetime = fields.integer("lifetime");
  header.workspace = fields.bytes("workspace");
  header.author = fields.choice<Author>("by");
  header.turn = fields.optional_text("turn").value_or("");
  header.part_of = fields.optional_text("partOf").value_or("");
  return header;
}

}  // namespace

std::string line_of(const Record& record) {
  return json_line(std::visit([](const auto& one) { return to_json(one); }, record));
}

Record parse(std::string_view line) {
  const json::object object = parse_object(line);
  const Fields fields(object);
  if (fields.has("before"))
    return Before{fields.absolute_path("before"), read_state(fields), fields.has("cache")};
  if (fields.has("after")) return After{fields.absolute_path("after"), read_state(fields)};
  if (fields.has("undo")) return Progress{fields.absolute_path("undo"), fields.choice<UndoStep>("step")};
  if (fields.has("shared")) return Shared{fields.absolute_path("shared")};
  if (fields.has("gap")) return Gap{fields.bytes("gap")};
  if (fields.has("restored")) {
    return Restored{{bits_at(fields, "restored"), number_at(fields, "changed")},
                    {bits_at(fields, "was"), number_at(fields, "wasChanged")}};
  }
  for (const char* fate : Names<Content::Fate>::list) {
    if (fields.has(fate)) {
      return Content{fields.integer(fate), named<Content::Fate>(fate).value_or(Content::Fate::lost),
                     bits_at(fields, "tail"), fields.has("reason") ? fields.bytes("reason") : ""};
    }
  }
  return read_header(fields);
}

}  // namespace journal

bool may_differ(const FileState& before, const std::optional<FileState>& after, bool is_kept) {
  // A socket is nothing without its server.
  if (before.type == FileType::other) return false;
  if (after && before.digest != 0 && after->digest == before.digest && after->mode == before.mode)
    return false;
  if (!after || !after->looks_like(before) || after->is_tree) return true;
  return before.type == FileType::file && (after->object != before.object || is_kept);
}

std::optional<journal::Header> read_undo_header(const std::string& folder) {
  constexpr std::size_t longest = 32768;
  const std::string start = try_read_file(folder + "/journal", longest).value_or("");
  try {
    const journal::Record first = journal::parse(std::string_view(start).substr(0, start.find('\n')));
    if (const auto* header = std::get_if<journal::Header>(&first)) return *header;
  } catch (const RpcError& error) {
    if (error.fault() == Fault::unsupported_protocol) throw;
  }
  return std::nullopt;
}

std::string undo_folder(const std::string& run, int attempt) {
  return attempt == 1 ? run : run + "." + std::to_string(attempt);
}

std::optional<std::int64_t> run_number(std::string_view name) {
  return name.starts_with('r') ? parse_number<std::int64_t>(name.substr(1, name.find('.') - 1))
                               : std::nullopt;
}

}  // namespace sbx
