#include "net/redis_node.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bt::net {

std::string RedisNode::failure_for(std::string_view cause) {
  ++failures_;
  return fmt::format("{} cannot be used: {}", url_.shown(), cause);
}

std::optional<RedisConnection> RedisNode::take_idle() {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) {
    if (Clock::now() < next_try_) throw Unavailable(failure_);
    next_try_ = Clock::now() + redis_patience;
  }
  while (!idle_.empty()) {
    RedisConnection connection = std::move(idle_.back());
    idle_.pop_back();
    if (!connection.is_stale()) return connection;
  }
  return std::nullopt;
}

void RedisNode::use(const std::function<void(RedisConnection&)>& work) {
  constexpr std::size_t most_idle_connections = 16;
  std::optional<RedisConnection> connection = take_idle();
  const Clock::time_point start = Clock::now();
  try {
    if (!connection) connection.emplace(url_);
    work(*connection);
  } catch (const RedisRefusal&) {
    const std::scoped_lock lock(mutex_);
    failure_.clear();
    throw;
  } catch (const Unavailable& error) {
    const std::scoped_lock lock(mutex_);
    failure_ = failure_for(error.what());
    // The pause is as long as the failure took: a refused connection costs next to nothing to try again.
    next_try_ = Clock::now() + std::min<Clock::duration>(Clock::now() - start, redis_patience);
    throw Unavailable(failure_);
  }
  const std::scoped_lock lock(mutex_);
  failure_.clear();
  if (idle_.size() < most_idle_connections) idle_.push_back(std::move(*connection));
}

}  // namespace bt::net
