#include "daemon/network/name_table.hpp"

#include <set>

#include "tests/catch.hpp"
#include "tests/unit/support/binary_message.hpp"

namespace sbx {
namespace {

// RFC 1035, 4.1
constexpr std::size_t header_size = 12;
constexpr std::size_t type_a = 1;

std::string header(std::size_t flags, std::size_t questions, std::size_t answers = 0) {
  return "id" + number_bytes(flags, 2) + number_bytes(questions, 2) + number_bytes(answers, 2) +
         number_bytes(0, 4);
}

std::string question(const std::vector<std::string>& labels, std::size_t type = type_a) {
  std::string bytes;
  for (const std::string& label : labels) bytes += with_length(1, label);
  return bytes + '\0' + number_bytes(type, 2) + number_bytes(1, 2);
}

struct Stub {
  std::string reply(const std::string& asked) {
    return answer_query(header(0x100, 1) + asked, names).value();
  }

  IpAddress address(const std::vector<std::string>& labels) {
    const std::string bytes = reply(question(labels));
    REQUIRE(bytes.starts_with(header(0x8580, 1, 1)));
    return IpAddress::from_bytes(&bytes.at(bytes.size() - 4), 4);
  }

  NameTable names;
};

}  // namespace

TEST_CASE_METHOD(Stub, "the stub repeats the question and adds one stand-in address", "[network]") {
  const std::string asked = question({"Example", "COM"});
  CHECK(reply(asked) == header(0x8580, 1, 1) + asked + number_bytes(0xc00c, 2) + number_bytes(type_a, 2) +
                            number_bytes(1, 2) + number_bytes(60, 4) +
                            with_length(2, number_bytes(0xc6120001, 4)));
}

TEST_CASE_METHOD(Stub, "a stand-in address keeps its name", "[network]") {
  const IpAddress first = address({"a", "test"});
  CHECK(address({"b", "test"}) != first);
  CHECK(address({"A", "TEST"}) == first);
  CHECK(names.meaning_of(Host::of(first)).text() == "a.test");
  for (const char* other : {"198.18.0.3", "10.0.0.1", "c.test"})
    CHECK(names.meaning_of(*Host::parse(other)).text() == other);
  CHECK(NameTable().meaning_of(Host::of(first)).address == first);
}

TEST_CASE_METHOD(Stub, "the stub leads localhost to loopback", "[network]") {
  CHECK(address({"localhost"}).text() == "127.0.0.1");
  CHECK(address({"app", "localhost"}).text() == "127.0.0.1");
}

TEST_CASE_METHOD(Stub, "a name of a home network is no reverse look-up", "[network]") {
  CHECK(names.meaning_of(Host::of(address({"nas", "home", "arpa"}))).text() == "nas.home.arpa");
}

TEST_CASE_METHOD(Stub, "the stub has no record of another type", "[network]") {
  // MX, TXT, AAAA, SRV and all. "No such name" would make a client drop the address that it has.
  const std::string asked = question({"a", "test"}, GENERATE(15U, 16U, 28U, 33U, 255U));
  CHECK(reply(asked) == header(0x8580, 1) + asked);
}

TEST_CASE_METHOD(Stub, "the stub knows no name that a rule could not hold", "[network]") {
  for (const auto& labels : std::vector<std::vector<std::string>>{{},
                                                                  {"a.b", "test"},
                                                                  {std::string("a\0b", 3), "test"},
                                                                  {"a\r\n", "test"},
                                                                  {std::string(64, 'g')},
                                                                  {"10", "0", "0", "1"},
                                                                  {"1", "0", "0", "10", "in-addr", "arpa"}}) {
    CAPTURE(labels);
    CHECK(reply(question(labels)) == header(0x8583, 1) + question(labels));
  }
}

TEST_CASE_METHOD(Stub, "a query cut at any length gets no address", "[network]") {
  const std::string query = header(0x100, 1) + question({"a", "test"});
  for (std::size_t size = 0; size < query.size(); ++size) {
    CAPTURE(size);
    CHECK(answer_query(query.substr(0, size), names).value_or("none") ==
          (size < header_size ? "none" : header(0x8581, 0)));
  }
}

TEST_CASE_METHOD(Stub, "the stub takes only a query with one plain question", "[network]") {
  const std::string asked = question({"a", "test"});
  for (const std::string& query :
       {header(0x100, 0), header(0x100, 2).append(asked).append(asked), header(0x8100, 1) + asked,
        header(0x2900, 1) + asked, header(0x100, 1) + number_bytes(0xc00c, 2) + number_bytes(0x10001, 4)})
    CHECK(answer_query(query, names).value() == header(0x8581, 0));
}

TEST_CASE_METHOD(Stub, "records after the question are not repeated", "[network]") {
  const std::string asked = question({"a", "test"});
  CHECK(reply(asked + "an EDNS record") == reply(asked));
}

TEST_CASE_METHOD(Stub, "a full table fails new names and keeps the old", "[network]") {
  std::set<IpAddress> given;
  for (std::size_t i = 0; i < NameTable::max_names; ++i)
    given.insert(names.address_for("n" + std::to_string(i)).value());
  CHECK(given.size() == NameTable::max_names);
  CHECK(given.rbegin()->shares_prefix(*IpAddress::parse("198.18.0.0"), 96 + 15));
  CHECK(reply(question({"new"})) == header(0x8582, 1) + question({"new"}));
  CHECK(address({"n0"}) == *given.begin());
}

}  // namespace sbx
