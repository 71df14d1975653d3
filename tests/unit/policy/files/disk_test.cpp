#include "tests/catch.hpp"
#include "tests/unit/support/fake_disk.hpp"

namespace sbx {

TEST_CASE("a chain names each link on the way and the real target", "[policy]") {
  FakeDisk disk;
  disk.add_link("/h/one", "two");
  disk.add_link("/h/two", "/store/three");
  disk.add_link("/store/three/file", "../missing");
  const LinkChain chain = follow_links(disk, "/h/one/file");
  CHECK(chain.target == "/store/missing");
  CHECK(chain.links == std::vector<std::string>{"/h/one", "/h/two", "/store/three/file"});
  CHECK(real_entry(disk, "/h/one/file") == "/store/three/file");
}

TEST_CASE("dot-dot leaves the target of a link and not its name", "[policy]") {
  FakeDisk disk;
  disk.add_link("/h/link", "/store/deep");
  CHECK(follow_links(disk, "/h/link/../x").target == "/store/x");
  CHECK(real_entry(disk, "/h/link/..") == "/store");
  CHECK(follow_links(disk, "/../..//h/./").target == "/h");
}

TEST_CASE("a loop of links ends at the limit of the kernel", "[policy]") {
  FakeDisk disk;
  disk.add_link("/a", "b");
  disk.add_link("/b", "a");
  CHECK(follow_links(disk, "/a").links.size() == 40);
}

TEST_CASE("paths are tidied and compared by whole names", "[policy]") {
  CHECK(tidy_path("//a/./b/../c/") == "/a/b/../c");
  CHECK(parent_path("/a") == "/");
  CHECK(absolute_path("/w", "x") == "/w/x");
  CHECK(absolute_path("/w", "/x") == "/x");
  CHECK(is_within("/a/b", "/a"));
  CHECK(is_within("/a", "/"));
  CHECK_FALSE(is_within("/ab", "/a"));
}

}  // namespace sbx
