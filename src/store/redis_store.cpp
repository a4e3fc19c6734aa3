// Builds in Redis. Reading them is in redis_lookup.cpp.
#include "store/redis_store.hpp"

#include <utility>

#include "symbols/index/indexer.hpp"

namespace bt::store {
namespace {

using symbols::index::Index;

net::Url redis_url(std::string_view text) {
  net::Url url = net::Url::parse(text, 6379);
  if (url.secret.empty()) url.secret = net::secret_from_environment("BACKTRACK_REDIS_PASSWORD");
  return url;
}

std::set<std::string> ids_in(net::Redis& redis) {
  std::set<std::string> ids;  // SCAN may repeat itself.
  redis.use_each_master([&](net::RedisConnection& master) {
    std::string cursor = "0";
    do {
      const net::RedisReply page = master.ask({"SCAN", cursor, "MATCH", head_key("*"), "COUNT", "10000"});
      if (page.elements.size() != 2) throw net::Unavailable("it does not answer as Redis does");
      cursor = page.elements[0].text;
      for (const net::RedisReply& key : page.elements[1].elements) {
        if (const std::optional<std::string> id = id_in_head_key(key.text)) ids.insert(*id);
      }
    } while (cursor != "0");
  });
  return ids;
}

}  // namespace

RedisStore::RedisStore(std::string_view url, std::size_t cache_bytes)
    : redis_(redis_url(url)), heads_(cache_bytes / 16), buckets_(cache_bytes - cache_bytes / 16) {}

Added RedisStore::write(const Index& index, const std::set<symbols::Address>& lost, IfLarge if_large) {
  Added added = write_build(redis_, index, lost, if_large);
  heads_.erase(index.build().id);
  return added;
}

Added RedisStore::add(const symbols::Module& module, const symbols::Places& places) {
  require_build_id(module);
  const std::optional<Head> old = head_of_whole_build(redis_, module.build_id);
  if (old && old->entry.build.detail == symbols::Detail::lines) return {old->entry};
  return write(*Index::of_bytes(symbols::index::make_index(module, places), module.path), {}, IfLarge::refuse);
}

std::vector<Entry> RedisStore::list() {
  const std::set<std::string> ids = ids_in(redis_);
  std::vector<net::RedisCommand> reads;
  reads.reserve(ids.size());
  for (const std::string& id : ids) reads.push_back({"GET", head_key(id)});
  const std::vector<net::RedisReply> values = redis_.read(reads);

  std::vector<Entry> entries;
  auto value = values.begin();
  for (const std::string& id : ids) {
    const net::RedisReply& stored = *value++;
    if (stored.error) throw net::Unavailable(stored.text);
    if (stored.nil) continue;
    const std::optional<Head> head = decode_head(stored.text, id);
    entries.push_back(head ? head->entry : Entry{{.id = id}, 0, head_key(id) + " is damaged", true});
  }
  return entries;
}

bool RedisStore::remove(const std::string& build_id) {
  const bool removed = symbols::is_build_id(build_id) && remove_build(redis_, build_id);
  heads_.erase(build_id);
  return removed;
}

void RedisStore::ping() {
  redis_.use_each_master([](net::RedisConnection& master) { master.ask({"PING"}); });
}

}  // namespace bt::store
