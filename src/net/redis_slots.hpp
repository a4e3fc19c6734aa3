#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "net/redis_node.hpp"

namespace bt::net {

/// One of the 16,384 parts into which a Redis Cluster divides its keys.
enum class Slot : std::uint16_t {};
inline constexpr std::size_t slot_count = 16'384;

/// By the part of `key` that is in braces, if there is one.
Slot slot_of(std::string_view key);

/// Which node serves each slot, as far as we know. A single Redis serves them all. Safe across threads.
class RedisSlots {
 public:
  /// `url` is that of any node.
  explicit RedisSlots(Url url);

  /// The first call asks whether there is a cluster. These two throw Unavailable until one has been answered.
  RedisNode& owner_of(Slot slot);
  std::vector<RedisNode*> masters();
  bool has_replica(const RedisNode& master);

  /// The node that `from` has named in a redirection. An empty host is its own. Null if the address is not valid.
  RedisNode* node_at(std::string_view address, const RedisNode& from);
  void set_owner(Slot slot, RedisNode& node);

  /// Asks a node other than `failed` who serves what, unless that was done a moment ago or there is no cluster.
  void refresh(const RedisNode* failed = nullptr);

  std::uint64_t failures() const { return failures_; }

 private:
  using Clock = std::chrono::steady_clock;

  RedisNode& node_at(const Endpoint& endpoint);
  void discover();
  void learn_from(RedisNode& node);

  Url url_;
  std::atomic<std::uint64_t> failures_ = 0;
  std::atomic<bool> is_discovered_ = false;

  std::mutex mutex_;
  std::map<std::string, RedisNode> nodes_;  ///< By address. None is ever removed, so references to them hold.
  RedisNode& seed_;
  std::vector<RedisNode*> owners_;
  std::vector<RedisNode*> members_;  ///< The cluster's masters and replicas. Empty for a single Redis.
  std::vector<const RedisNode*> replicated_;
  Clock::time_point next_refresh_;
  std::size_t refreshes_ = 0;
};

}  // namespace bt::net
