// Keeping builds in Redis. Reading them is in redis_lookup.cpp.
#include "store/redis_store.hpp"

#include <utility>

#include "symbols/index/indexer.hpp"

namespace bt::store {
namespace {

using net::RedisCommand;
using symbols::index::Index;

constexpr std::chrono::seconds write_patience{30};

net::Url redis_url(std::string_view text) {
  net::Url url = net::Url::parse(text, 6379);
  if (url.secret.empty()) url.secret = net::secret_from_environment("BACKTRACK_REDIS_PASSWORD");
  return url;
}

/// Also makes the next transaction fail if somebody else changes the head first.
std::optional<Head> watch_head(net::RedisConnection& redis, const std::string& id) {
  const std::vector<RedisCommand> commands{{"WATCH", head_key(id)}, {"GET", head_key(id)}};
  return decode_head(redis.pipeline(commands, net::Redis::patience)[1].text, id);
}

/// The command `verb` for all of a build's keys.
RedisCommand for_keys_of(const char* verb, const std::string& id, const std::optional<Head>& head) {
  RedisCommand command{verb, head_key(id)};
  if (!head) return command;
  for (const std::uint64_t bucket : head->buckets()) command.push_back(bucket_key(id, bucket));
  return command;
}

bool is_whole(net::RedisConnection& redis, const Head& head) {
  const RedisCommand exists = for_keys_of("EXISTS", head.entry.build.id, head);
  return std::cmp_equal(redis.ask(exists).number, exists.size() - 1);
}

/// MULTI to EXEC. Redis holds the commands back until the end, so a writer that dies leaves nothing.
class Transaction {
 public:
  explicit Transaction(net::RedisConnection& redis) : redis_(redis), unsent_{{"MULTI"}} {}

  void add(RedisCommand command) {
    unsent_.push_back(std::move(command));
    if (unsent_.size() == 64) redis_.pipeline(std::exchange(unsent_, {}), write_patience);
  }

  /// False if a watched key has changed.
  bool commit() {
    unsent_.push_back({"EXEC"});
    return !redis_.pipeline(unsent_, write_patience).back().nil;
  }

 private:
  net::RedisConnection& redis_;
  std::vector<RedisCommand> unsent_;
};

/// Nothing if another writer came first.
std::optional<Added> try_to_put(net::RedisConnection& redis, const Index& index,
                                const std::set<symbols::Address>& lost) {
  const symbols::Build& build = index.build();
  const std::optional<Head> old = watch_head(redis, build.id);
  const bool is_same = old && old->entry.build.detail == build.detail;
  if (old && (old->entry.build.detail > build.detail || (is_same && lost.empty() && is_whole(redis, *old)))) {
    redis.ask({"UNWATCH"});
    return Added{old->entry};
  }

  Transaction transaction(redis);
  std::vector<std::uint64_t> buckets;
  if (is_same && !lost.empty()) {
    for (const symbols::Address address : lost) buckets.push_back(address / bucket_size);
    buckets.erase(std::unique(buckets.begin(), buckets.end()), buckets.end());
  } else {
    buckets = index.buckets(bucket_size);
    transaction.add(for_keys_of("UNLINK", build.id, old));
    transaction.add({"SET", head_key(build.id), encode_head(index, buckets)});
  }
  for (const std::uint64_t bucket : buckets) {
    transaction.add({"SET", bucket_key(build.id, bucket), encode_bucket(index, bucket)});
  }
  if (!transaction.commit()) return std::nullopt;
  return Added{{build, index.bytes().size(), index.warning()}, true};
}

template <class Attempt>
auto until_unopposed(net::Redis& redis, Attempt attempt) {
  std::invoke_result_t<Attempt, net::RedisConnection&> result;
  for (int tries = 0; tries < 8 && !result; ++tries) {
    redis.use([&](net::RedisConnection& connection) { result = attempt(connection); });
  }
  if (!result) throw net::Unavailable(redis.name() + " cannot be used: others keep rewriting the same build");
  return std::move(*result);
}

}  // namespace

RedisStore::RedisStore(std::string_view url, std::size_t cache_bytes)
    : redis_(redis_url(url)), heads_(cache_bytes / 16), buckets_(cache_bytes - cache_bytes / 16) {}

Added RedisStore::put(const Index& index, const std::set<symbols::Address>& lost) {
  Added added = until_unopposed(redis_, [&](net::RedisConnection& redis) { return try_to_put(redis, index, lost); });
  heads_.erase(index.build().id);
  return added;
}

Added RedisStore::add(const symbols::Module& module, const symbols::Places& places) {
  require_build_id(module);
  std::optional<Head> old;
  redis_.use([&](net::RedisConnection& redis) {
    old = decode_head(redis.ask({"GET", head_key(module.build_id)}).text, module.build_id);
    if (old && (old->entry.build.detail != symbols::Detail::lines || !is_whole(redis, *old))) old.reset();
  });
  if (old) return {old->entry};
  return put(*Index::of_bytes(symbols::index::make_index(module, places), module.path));
}

std::vector<Entry> RedisStore::list() {
  std::map<std::string, Entry> entries;  // SCAN may repeat itself.
  redis_.use([&](net::RedisConnection& redis) {
    std::string cursor = "0";
    do {
      const net::RedisReply page = redis.ask({"SCAN", cursor, "MATCH", head_key("*"), "COUNT", "10000"});
      if (page.elements.size() != 2) throw net::Unavailable("it does not answer as Redis does");
      cursor = page.elements[0].text;
      std::vector<RedisCommand> reads;
      for (const net::RedisReply& key : page.elements[1].elements) reads.push_back({"GET", key.text});
      const std::vector<net::RedisReply> heads = redis.pipeline(reads, net::Redis::patience);
      for (std::size_t number = 0; number < heads.size(); ++number) {
        const std::optional<std::string> id = id_in_head_key(reads[number][1]);
        if (!id || heads[number].nil) continue;
        const std::optional<Head> head = decode_head(heads[number].text, *id);
        entries[*id] = head ? head->entry : Entry{{.id = *id}, 0, reads[number][1] + " is damaged", true};
      }
    } while (cursor != "0");
  });
  std::vector<Entry> sorted;
  sorted.reserve(entries.size());
  for (auto& [id, entry] : entries) sorted.push_back(std::move(entry));
  return sorted;
}

bool RedisStore::remove(const std::string& build_id) {
  if (!symbols::is_build_id(build_id)) return false;
  const bool removed = until_unopposed(redis_, [&](net::RedisConnection& redis) -> std::optional<bool> {
    const std::vector<RedisCommand> commands{
        {"MULTI"}, for_keys_of("UNLINK", build_id, watch_head(redis, build_id)), {"EXEC"}};
    const net::RedisReply done = redis.pipeline(commands, write_patience).back();
    return done.elements.empty() ? std::nullopt : std::optional(done.elements[0].number > 0);
  });
  heads_.erase(build_id);
  return removed;
}

void RedisStore::ping() {
  redis_.use([](net::RedisConnection& redis) { redis.ask({"PING"}); });
}

}  // namespace bt::store
