#include "policy/text.hpp"

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("only well-formed UTF-8 counts as such", "[policy]") {
  CHECK(is_utf8("aé€😀\xf4\x8f\xbf\xbf"));
  for (const char* bytes :
       {"\x80", "\xc3", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"}) {
    CAPTURE(printable(bytes));
    CHECK_FALSE(is_utf8(bytes));
  }
}

TEST_CASE("a character survives encoding at each change of length", "[policy]") {
  for (const char32_t code : {0x7fU, 0x80U, 0x7ffU, 0x800U, 0xffffU, 0x10000U, 0x10ffffU}) {
    std::string text;
    append_utf8(text, code);
    const Character character = first_character(text);
    CHECK(unsigned{character.code} == unsigned{code});
    CHECK(character.size == text.size());
  }
}

TEST_CASE("printable escapes whatever could steer a terminal", "[policy]") {
  CHECK(printable("café 😀") == "café 😀");
  CHECK(printable("a\n\t\r\x1b[2J") == R"(a\n\t\x0d\x1b[2J)");
  CHECK(printable("\xff\xc2\x9b") == R"(\xff\xc2\x9b)");
  std::string reversing;
  append_utf8(reversing, 0x202e);
  CHECK(printable(reversing) == R"(\xe2\x80\xae)");
}

TEST_CASE("a long text loses its middle and stays UTF-8", "[policy]") {
  CHECK(printable("0123456789", 10) == "0123456789");
  CHECK(printable("0123456789", 4) == "01[...]89");
  CHECK(is_utf8(printable("éééééé", 6)));
}

TEST_CASE("a shell word is quoted no more than it needs", "[policy]") {
  CHECK(shell_line({"ls", "src/a.c", "", "a b", "it's", "~", "a\nb"}) ==
        R"(ls src/a.c '' 'a b' 'it'\''s' '~' $'a\nb')");
}

TEST_CASE("bash reads a shell word back as the same bytes", "[policy]") {
  std::vector<std::string> words{"", "$HOME", "\\n\n", "'\n'7", "{a,b}"};
  for (int byte = 1; byte < 256; ++byte) words.push_back(std::string(1, static_cast<char>(byte)) + "a1");
  const std::string line = shell_line(words);
  CHECK(printable(line) == line);
  Pipe output = make_pipe();
  const pid_t bash =
      spawn({"bash", "--norc", "-c", "printf '%s\\0' " + line}, {}, {-1, output.write.get(), -1});
  output.write.close();
  CHECK(read_all(output.read.get()) == join(words, std::string(1, '\0')) + '\0');
  CHECK(wait_for(bash) == 0);
}

TEST_CASE("the nearest choice is found without regard to case", "[policy]") {
  CHECK(nearest("DENYREAD", {"denyWrite", "denyRead", "allowRead"}) == "denyRead");
  CHECK(nearest("x", {}).empty());
}

TEST_CASE("the stable hash is FNV-1a", "[policy]") {
  CHECK(hexadecimal(stable_hash("foobar"), 16) == "85944171f73967e8");
}

}  // namespace sbx
