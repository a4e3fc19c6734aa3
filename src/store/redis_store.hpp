#pragma once

#include <atomic>
#include <chrono>

#include "net/redis.hpp"
#include "store/batch.hpp"
#include "store/bucket_format.hpp"
#include "store/recent_cache.hpp"
#include "store/redis_writer.hpp"

namespace bt::store {

/// Indexes in Redis, cut into buckets of addresses. Any key may be evicted at any time, which loses names but never
/// gives a wrong one. All but `look_up` throw net::Unavailable.
class RedisStore final : public RemoteStore {
 public:
  static constexpr std::size_t default_cache_bytes = 64 << 20;

  struct Counters {
    std::atomic<std::uint64_t> round_trips = 0;  ///< Of lookups.
    std::atomic<std::uint64_t> cached_buckets = 0;
    std::atomic<std::uint64_t> fetched_buckets = 0;
    std::atomic<std::uint64_t> lost_buckets = 0;
  };

  /// If the URL has no password, the environment's is used.
  explicit RedisStore(std::string_view url, std::size_t cache_bytes = default_cache_bytes);

  /// One round trip, or none if the cache has it all.
  std::vector<Reply> look_up(std::span<const symbols::Query> queries) override;
  Added add(const symbols::Module& module, const symbols::Places& places) override;
  std::vector<Entry> list() override;
  bool remove(const std::string& build_id) override;

  /// As `write_build`, for a caller that keeps the index and puts back what is lost.
  Added put(const symbols::index::Index& index, const std::set<symbols::Address>& lost = {}) {
    return write(index, lost, IfLarge::on_demand);
  }
  void ping();

  const Counters& counters() const { return counters_; }
  std::uint64_t failures() const { return redis_.failures(); }
  std::size_t cached_bytes() { return buckets_.weight(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct CachedHead {
    std::optional<Head> head;
    Clock::time_point read_at;
  };
  class Fetch;

  Added write(const symbols::index::Index& index, const std::set<symbols::Address>& lost, IfLarge if_large);

  net::Redis redis_;
  RecentCache<CachedHead> heads_;
  RecentCache<symbols::index::Index> buckets_;  ///< By stamp and number, so a build that is rewritten starts afresh.
  Counters counters_;
};

}  // namespace bt::store
