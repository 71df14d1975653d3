#include "policy/url/url.hpp"

#include "tests/catch.hpp"

namespace sbx {
namespace {

std::string parts(std::string_view text) {
  const auto url = Url::parse(text);
  if (!url) return "none";
  return url->scheme + "|" + url->user + "|" + url->password.value_or("-") + "|" + url->host_and_port;
}

TEST_CASE("a URL is taken apart as people write it") {
  CHECK(parts("HTTPS://a.test") == "https||-|a.test");
  CHECK(parts("postgres://u:p%40x@[::1]:5432/db?x=1") == "postgres|u|p@x|[::1]:5432");
  CHECK(parts("https://u:a@b 100%@a.test/") == "https|u|a@b 100%|a.test");
  CHECK(parts("https://a.test/@scope/name") == "https||-|a.test");
}

TEST_CASE("text without a scheme and a host is no URL") {
  CHECK(parts(GENERATE("a.test", "://a.test", "https://", "https://u:p@", "a b://a.test",
                       "https://a.test:x")) == "none");
}

}  // namespace
}  // namespace sbx
