#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "net/redis_connection.hpp"

namespace bt::net {

/// Connections to one Redis server, made when they are needed. Safe across threads.
class RedisNode {
 public:
  /// Each failure is counted in `failures`.
  RedisNode(Url url, std::atomic<std::uint64_t>& failures) : url_(std::move(url)), failures_(failures) {}

  /// Lends `work` a connection. Throws RedisRefusal in Redis's own words, or else Unavailable with the node's name.
  /// Once the node has failed, one caller at a time tries it again, after a pause, and the others fail at once: a node
  /// that hangs does not hold up every request.
  void use(const std::function<void(RedisConnection&)>& work);

  const Endpoint& endpoint() const { return url_.endpoint; }
  /// Counts a failure, and returns its message.
  std::string failure_for(std::string_view cause);

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<RedisConnection> take_idle();

  Url url_;
  std::atomic<std::uint64_t>& failures_;
  std::mutex mutex_;
  std::vector<RedisConnection> idle_;
  std::string failure_;  ///< Empty while all is well.
  Clock::time_point next_try_;
};

}  // namespace bt::net
