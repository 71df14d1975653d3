#include "platform/undo/undo_journal.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {

// A failure here means that what a release has kept could no longer be undone.
TEST_CASE("each line of a journal is read and written back", "[undo]") {
  const std::string line = GENERATE(
      R"({"sbxUndo":2,"run":"r4","session":"app","expires":1800000000000,"lifetime":5,"workspace":"/a","by":"undo"})",
      R"({"appended":3,"tail":-7})", R"({"held":3})", R"({"intact":3})", R"({"shared":"/a"})",
      R"({"restored":1,"changed":2,"was":3,"wasChanged":4})", R"({"before":"/a","type":"absent"})",
      R"({"before":"/a","type":"file","mode":420,"size":3,"modified":5,"owner":1,"group":2,"inode":7,"object":1})",
      R"({"after":"/a","type":"link","mode":511,"size":0,"modified":0,"owner":1,"group":2,"inode":7,"object":0,"target":"b"})",
      R"({"lost":3})", R"({"gap":"the disk is full"})", R"({"undo":"/a","step":"writing"})");
  CHECK(journal::line_of(journal::parse(line)) == line + "\n");
  for (std::size_t size = 0; size < line.size(); ++size)
    CHECK_THROWS_AS(journal::parse(line.substr(0, size)), RpcError);
}

TEST_CASE("a journal's line keeps any name and the widest numbers", "[undo]") {
  const journal::Before before{
      "/a\n\xff\"", {FileType::link, 07777, INT64_MAX, -1, "\xfe\n", UINT32_MAX, UINT32_MAX, UINT64_MAX, 9}};
  const std::string line = journal::line_of(before);
  CHECK(line.find('\n') == line.size() - 1);
  const auto read = std::get<journal::Before>(journal::parse(line));
  CHECK(read.path == before.path);
  CHECK(read.state == before.state);
}

TEST_CASE("a journal of a later version or with a relative path is not read", "[undo]") {
  CHECK(rpc_error_of([] { journal::parse(R"({"sbxUndo":3})"); }) == Holding{"unsupported-protocol"});
  CHECK_THROWS_AS(journal::parse(R"({"before":"a","type":"absent"})"), RpcError);
}

TEST_CASE("an attempt's folder gives its run's number", "[undo]") {
  CHECK(undo_folder("r41", 1) == "r41");
  CHECK(undo_folder("r41", 2) == "r41.2");
  for (const char* name : {"r41", "r41.2"}) CHECK(run_number(name).value_or(0) == 41);
  for (const char* name : {"", "r", "41", "a41", "r4x", "r.2"}) CHECK_FALSE(run_number(name).has_value());
}

}  // namespace sbx
