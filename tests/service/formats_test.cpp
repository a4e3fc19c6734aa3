#include "service/servers.hpp"
#include "store/bucket_format.hpp"
#include "store/credentials.hpp"
#include "store/lookup_format.hpp"
#include "store/recent_cache.hpp"

namespace bt::test {

using namespace std::string_literals;

TEST_CASE("a head of version 1 is read, and one that is cut is not taken for less") {
  const auto index = symbols::index::Index::open(source_path("tests/symbols/version-1.index"));
  const std::string& id = index->build().id;
  const std::string bytes = read_file(source_path("tests/service/version-1.head"));
  const std::optional<store::Head> head = store::decode_head(bytes, id);
  REQUIRE(head);
  CHECK(head->buckets() == index->buckets(store::bucket_size));
  CHECK(head->entry.bytes == index->bytes().size());
  CHECK(store::head_key("ab12") == "backtrack:v1.1:{ab12}:head");
  CHECK(store::bucket_key("ab12", 7) == "backtrack:v1.1:{ab12}:7");
  CHECK_FALSE(store::decode_head(bytes, "abcdef"));
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_FALSE(store::decode_head(bytes.substr(0, size), id));
}

TEST_CASE("a head knows just the buckets that it was given") {
  const auto index = symbols::index::Index::open(source_path("tests/symbols/version-1.index"));
  const std::vector<std::uint64_t> buckets{0, 1, 2, 4, 7, 8};
  const store::Head head = store::decode_head(store::encode_head(*index, buckets), index->build().id).value();
  for (std::uint64_t bucket = 0; bucket < 11; ++bucket)
    CHECK(head.has(bucket) == std::ranges::binary_search(buckets, bucket));
}

TEST_CASE("a lookup of version 1 is read, and replies keep any bytes and must fit their question") {
  const auto queries = store::decode_queries(
      "\x08\x01\x12\x11\x0a\x04"
      "ab12\x10\x01\x1a\x02\x05\x06\x22\x01\x07\x78\x00"s);
  REQUIRE(queries.size() == 1);
  CHECK(queries[0].module.line_rule == symbols::LineRule::atos);
  CHECK(queries[0].code == std::vector<symbols::Address>{5, 6});
  CHECK_THROWS_WITH(store::decode_queries("\x08\x02"), doctest::Contains("version 1"));

  store::Reply reply = store::Reply::nothing_for(queries[0]);
  reply.code[1] = {{.function = "\xff\0f"s, .line = 3}};
  const std::string bytes = store::encode_replies({&reply, 1});
  CHECK((store::decode_replies(bytes, queries).at(0).code == reply.code));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(store::decode_replies(bytes.substr(0, size), queries), symbols::Error);
  }
}

TEST_CASE("an address is shown without its credentials, however they are written") {
  const net::Url url = net::Url::parse("redis://me:p%40ss/w@rd+@[::1]/3/", 6379);
  CHECK(url.user == "me");
  CHECK(url.secret == "p@ss/w@rd+");
  CHECK(url.shown() == "redis://[::1]:6379/3");
  for (const char* bad : {"redis://", "redis://me:secret", "http://host:1/?token=secret", "http://host:65536"}) {
    CHECK_THROWS_WITH(net::Url::parse(bad, 1), "the store's address must have the form SCHEME://HOST[:PORT][/PATH]");
  }
  CHECK(store::without_credentials("'redis://a:b@c@h:1' and http://h by me@h") == "'redis://h:1' and http://h by me@h");
}

TEST_CASE("the cache drops what was used longest ago, and never outgrows its bound") {
  store::RecentCache<int> cache(10);
  cache.put("a", std::make_shared<int>(1), 4);
  cache.put("b", std::make_shared<int>(2), 4);
  cache.find("a");
  cache.put("c", std::make_shared<int>(3), 4);
  cache.put("huge", std::make_shared<int>(4), 11);
  CHECK(*cache.find("a") == 1);
  CHECK_FALSE(cache.find("b"));
  CHECK(cache.weight() == 8);
}

}  // namespace bt::test
