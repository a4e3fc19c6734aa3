#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "net/redis_slots.hpp"

namespace bt::net {

inline bool is_redis_url(std::string_view text) {
  return text.starts_with("redis://") || text.starts_with("rediss://");
}

/// One Redis, or the cluster that it belongs to. Commands follow their keys through a resharding or a failover. Safe
/// across threads.
class Redis {
 public:
  using Work = std::function<void(RedisConnection&)>;

  /// The path is a database's number. Throws std::runtime_error if it is anything else.
  explicit Redis(const Url& url);

  /// A reply for each command, whose second word is a key. All nodes are asked before any is waited for: one round
  /// trip. A command that failed has an error, whose text names the node and the cause.
  std::vector<RedisReply> read(std::span<const RedisCommand> commands);

  /// Lends `work` a connection to the master of `key`, and calls it again if that turns out to be another. While the
  /// slot is being moved, it waits a moment. Throws Unavailable, as do the next two.
  void use(std::string_view key, const Work& work);
  /// The same, and then waits up to a second for a replica to have what was written, if the master has one.
  void write(std::string_view key, const Work& work);
  void use_each_master(const Work& work);

  std::string name() const { return name_; }
  std::uint64_t failures() const { return slots_.failures(); }

 private:
  struct Route;

  bool reroute(Route& route, std::string_view refusal);
  bool fail_over(Route& route);
  void exchange(std::span<Route*> routes);

  std::string name_;
  RedisSlots slots_;
};

}  // namespace bt::net
