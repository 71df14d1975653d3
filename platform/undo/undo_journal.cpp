#include "platform/undo/undo_journal.hpp"

#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

namespace journal {
namespace {

json::object entry(const char* key, const std::string& path, const FileState& state) {
  json::object object;
  object.reserve(10);
  object.emplace(key, encode_bytes(path));
  object.emplace("type", name_of(state.type));
  if (state.type == FileType::absent) return object;
  object.emplace("mode", state.mode);
  object.emplace("size", state.size);
  object.emplace("modified", state.modified);
  object.emplace("owner", state.owner);
  object.emplace("group", state.group);
  // The bits of the number, which may not fit a signed one.
  object.emplace("inode", static_cast<std::int64_t>(state.inode));
  object.emplace("object", state.object);
  if (state.type == FileType::link) object.emplace("target", encode_bytes(state.target));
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
          static_cast<std::uint64_t>(fields.integer("inode", INT64_MIN)),
          fields.integer("object")};
}

json::object to_json(const Header& header) {
  return {{"sbxUndo", undo_version},
          {"run", header.run},
          {"session", header.session},
          {"expires", header.expires}};
}
json::object to_json(const Before& before) { return entry("before", before.path, before.state); }
json::object to_json(const After& after) { return entry("after", after.path, after.state); }
json::object to_json(const Lost& lost) { return {{"lost", lost.object}}; }
json::object to_json(const Gap& gap) { return {{"gap", encode_bytes(gap.reason)}}; }
json::object to_json(const Progress& progress) {
  return {{"undo", encode_bytes(progress.path)}, {"step", name_of(progress.step)}};
}

}  // namespace

std::string line_of(const Record& record) {
  return json_line(std::visit([](const auto& one) { return to_json(one); }, record));
}

Record parse(std::string_view line) {
  const json::object object = parse_object(line);
  const Fields fields(object);
  if (fields.has("before")) return Before{fields.absolute_path("before"), read_state(fields)};
  if (fields.has("after")) return After{fields.absolute_path("after"), read_state(fields)};
  if (fields.has("undo")) return Progress{fields.absolute_path("undo"), fields.choice<UndoStep>("step")};
  if (fields.has("lost")) return Lost{fields.integer("lost")};
  if (fields.has("gap")) return Gap{fields.bytes("gap")};
  if (fields.integer("sbxUndo") != undo_version)
    throw RpcError(Fault::unsupported_protocol, "that undo data is from a newer sbx; upgrade sbx");
  return Header{fields.text("run"), fields.text("session"), fields.integer("expires")};
}

}  // namespace journal

std::string undo_folder(const std::string& run, int attempt) {
  return attempt == 1 ? run : run + "." + std::to_string(attempt);
}

std::optional<std::int64_t> run_number(std::string_view name) {
  return name.starts_with('r') ? parse_number<std::int64_t>(name.substr(1, name.find('.') - 1))
                               : std::nullopt;
}

}  // namespace sbx
