#include <algorithm>
#include <charconv>

#include "daemon/network/byte_reader.hpp"
#include "daemon/network/client_hello.hpp"
#include "daemon/network/http_heads.hpp"
#include "daemon/network/name_table.hpp"
#include "daemon/network/socks_handshake.hpp"
#include "policy/text.hpp"
#include "policy/url/url.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/support/binary_message.hpp"

namespace sbx::fuzz {
namespace {

/// The size of the header with which the bytes begin, or 0.
template <bool IsRequest>
std::size_t read_head(HttpParser<IsRequest>& parser, std::string_view bytes,
                      std::size_t packet = std::string_view::npos) {
  std::string unread;
  for (std::size_t received = 0; received < bytes.size();) {
    const std::string_view next = bytes.substr(received, packet);
    unread += next;
    received += next.size();
    if (const auto failure = parser.take_header(unread); failure != http::error::need_more)
      return failure ? 0 : received - unread.size();
  }
  return 0;
}

/// Whether the bytes begin with a header.
template <bool IsRequest>
bool check_head(HttpParser<IsRequest>& parser, std::string_view bytes) {
  const std::size_t size = read_head(parser, bytes);
  HttpParser<IsRequest> slow;
  expect(read_head(slow, bytes, 1 + (bytes.size() % 7)) == size, "a header does not depend on packets");
  return size != 0;
}

/// The far end must find the one message that the proxy found, however laxly it splits lines.
template <bool IsRequest>
void check_rewritten(const HttpParser<IsRequest>& original, const std::string& head,
                     HttpParser<IsRequest>& again) {
  const std::vector<std::string> lines = split(head, '\n');
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    expect(!lines[i].empty() && lines[i].find('\r') == lines[i].size() - 1, "each line ends with CR LF");
    expect(lines[i].find('\0') == std::string::npos && lines[i][0] != ' ' && lines[i][0] != '\t',
           "no line is folded, or holds a NUL");
  }
  expect(read_head(again, head) == head.size(), "what is passed on is one header");
  expect(again.chunked() == original.chunked() && again.content_length() == original.content_length(),
         "the body ends where the proxy takes it to end");
}

bool check_request(std::string_view input) {
  HttpParser<true> request;
  if (!check_head(request, input)) return false;
  const auto url = unless<Rejection>([&] { return url_to_forward(request); });
  if (!url) return false;
  HttpParser<true> again;
  check_rewritten(request, request_head(request, *url, std::nullopt), again);
  const auto& sent = again.get();
  expect(sent.count(http::field::host) == 1 &&
             Destination::parse(sent[http::field::host], 80) == url->destination,
         "the server is told the host that was judged");
  expect(sent.target().starts_with('/') && sent.count(http::field::proxy_authorization) == 0,
         "nothing that is meant for a proxy reaches the server");
  return true;
}

bool check_response(std::string_view input) {
  HttpParser<false> response;
  if (!check_head(response, input)) return false;
  HttpParser<false> again;
  check_rewritten(response, response_head(response, "Connection: close\r\n"), again);
  return true;
}

/// The size of the chunked body with which the bytes begin, if they come in packets of one size.
std::optional<std::size_t> chunked_size(std::string_view bytes, std::size_t packet) {
  HttpParser<false> parser;
  read_head(parser, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
  std::size_t passed = 0;
  for (std::size_t received = 0; !parser.is_done();) {
    const auto size = parser.measure_chunks(bytes.substr(passed, received - passed));
    if (!size || (*size == 0 && received == bytes.size())) return std::nullopt;
    if (*size == 0) received = std::min(received + packet, bytes.size());
    passed += *size;
  }
  return passed;
}

/// The same for a far end that takes any LF for the end of a line, and reads no extension.
std::optional<std::size_t> lax_chunked_size(std::string_view bytes) {
  std::string_view rest = bytes;
  bool is_cut = false;
  const auto take_line = [&] {
    const std::size_t end = rest.find('\n');
    is_cut = is_cut || end == std::string_view::npos;
    const std::string_view line = rest.substr(0, is_cut ? 0 : end);
    rest.remove_prefix(is_cut ? rest.size() : end + 1);
    return line == "\r" ? "" : line;
  };
  for (;;) {
    const std::string_view line = take_line();
    std::size_t size = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), size, 16).ec != std::errc() ||
        size > rest.size())
      return std::nullopt;
    if (size == 0) break;
    rest.remove_prefix(size);
    if (!take_line().empty()) return std::nullopt;
  }
  while (!take_line().empty()) {
  }
  return is_cut ? std::nullopt : std::optional(bytes.size() - rest.size());
}

std::string name_asked(ByteReader& reader) {
  std::vector<std::string> labels;
  for (auto label = reader.counted(1); !label.empty(); label = reader.counted(1)) labels.emplace_back(label);
  return lower_case(join(labels, "."));
}

/// The handshake of the whole records with which the bytes begin, in records of one size.
std::string cut_anew(std::string_view bytes, std::size_t size) {
  std::string handshake;
  for (ByteReader records(bytes); records.number(1) == 22 && records.take(2).size() == 2;)
    handshake += records.counted(2);
  std::string cut;
  for (std::size_t start = 0; start < handshake.size(); start += size)
    cut += "\x16\x03\x01" + with_length(2, handshake.substr(start, size));
  return cut;
}

}  // namespace

bool proxy(std::string_view input) { return check_request(input) || check_response(input); }

bool chunks(std::string_view input) {
  const auto size = chunked_size(input, input.size());
  for (const std::size_t packet : {std::size_t{1}, 2 + (input.size() % 13)})
    expect(chunked_size(input, packet) == size, "the end of a body does not depend on packets");
  expect(!size || lax_chunked_size(input) == size, "the far end finds the same end");
  return size.has_value();
}

bool socks(std::string_view input) {
  ByteReader reader(input);
  const bool agreed = read_socks_greeting(reader);
  const std::string_view rest = input.substr(input.size() - reader.left());
  const SocksRequest request = read_socks_request(reader);
  if (!agreed || reader.failed()) return false;
  const std::string_view taken = rest.substr(0, rest.size() - reader.left());
  for (std::size_t size = 0; size <= taken.size(); ++size) {
    ByteReader early(taken.substr(0, size));
    const bool is_same = read_socks_request(early) == request;
    expect(size == taken.size() ? is_same && !early.failed() : early.failed(),
           "a request does not depend on packets, and takes nothing of the tunnel");
  }
  const auto* destination = std::get_if<Destination>(&request);
  if (destination == nullptr) return false;
  expect(taken.starts_with("\5\1") && destination->port != 0, "only CONNECT to one port is served");
  expect(Destination::parse(destination->text()) == *destination, "the destination has one spelling");
  return true;
}

bool dns(std::string_view input) {
  NameTable names;
  const auto reply = answer_query(input, names);
  expect(reply.has_value() == (input.size() >= 12), "a query with a header is answered");
  if (!reply) return false;
  expect(answer_query(input, names) == reply, "a name keeps its address");
  ByteReader reader(*reply);
  expect(reader.take(2) == input.substr(0, 2) && reader.number(2) >= 0x8000, "a reply has its query's id");
  const bool asked = reader.number(2) == 1;
  const bool answered = reader.number(2) == 1;
  reader.take(4);
  const std::string name = asked ? name_asked(reader) : "";
  reader.take((asked ? 4U : 0U) + (answered ? 10U : 0U));
  const std::string_view address = answered ? reader.counted(2) : "";
  expect(!reader.failed() && reader.left() == 0, "a reply is as long as its counts say");
  if (!answered) return false;
  const Host host = names.meaning_of(Host::of(IpAddress::from_bytes(address.data(), address.size())));
  expect(host.address ? host.is_local() && Host{name, {}}.is_local() : host.name == name,
         "an address stands for the name that was asked for");
  return true;
}

bool tls(std::string_view input) {
  using State = ClientHello::State;
  const ClientHello greeting = read_tls_greeting(input);
  const auto is_same = [&](const ClientHello& other) {
    return other.state == greeting.state && other.server_name == greeting.server_name;
  };
  for (const std::size_t size : {input.size() % 8, input.size() / 2, input.size() - 1}) {
    const ClientHello early = read_tls_greeting(input.substr(0, size));
    expect(early.state == State::incomplete || is_same(early), "the verdict does not depend on packets");
  }
  if (greeting.state != State::whole) return false;
  expect(is_same(read_tls_greeting(cut_anew(input, 1 + (input.size() % 61)))), "nor on records");
  if (const auto& name = greeting.server_name)
    expect(Host::parse(name->text()) == name, "the name is a host");
  return true;
}

bool urls(std::string_view input) {
  const auto url = Url::parse(input);
  if (!url) return false;
  expect(url->host_and_port.find_first_of("/@ ") == std::string::npos,
         "the host holds nothing of login or path");
  const auto origin = Url::parse(url->scheme + "://" + url->host_and_port);
  expect(origin && origin->host_and_port == url->host_and_port, "the origin stands alone");
  return true;
}

}  // namespace sbx::fuzz
