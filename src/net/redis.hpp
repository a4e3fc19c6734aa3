#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "net/url.hpp"

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis's own name.

namespace bt::net {

using RedisCommand = std::vector<std::string>;

struct RedisReply {
  bool nil = false;
  std::int64_t number = 0;
  std::string text;
  std::vector<RedisReply> elements;
};

/// Everything here throws Unavailable, also for a reply that is an error. The connection is then of no more use.
class RedisConnection {
 public:
  explicit RedisConnection(const Url& url);

  /// Sends all the commands, and then reads their replies: one round trip.
  std::vector<RedisReply> pipeline(std::span<const RedisCommand> commands, std::chrono::seconds patience);
  RedisReply ask(const RedisCommand& command);

  /// Whether the other end has closed it, as a Redis that was restarted has.
  bool is_stale() const;

 private:
  struct Close {
    void operator()(redisContext* context) const;
  };

  std::unique_ptr<redisContext, Close> context_;
  std::chrono::seconds patience_{};
};

/// Connections to one Redis, made when they are needed. Safe across threads.
class Redis {
 public:
  /// How long a connection, or the answer to a small command, may take.
  static constexpr std::chrono::seconds patience{2};

  /// The path is a database's number. Throws std::runtime_error if it is anything else.
  explicit Redis(Url url);

  /// Lends `work` a connection. Throws Unavailable. Once Redis has failed, one caller at a time tries it again, after
  /// a pause, and the others fail at once: a Redis that hangs does not hold up every request.
  void use(const std::function<void(RedisConnection&)>& work);

  std::string name() const { return url_.shown(); }
  std::uint64_t failures() const { return failures_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<RedisConnection> take_idle();

  Url url_;
  std::mutex mutex_;
  std::vector<RedisConnection> idle_;
  std::string failure_;  ///< Empty while all is well.
  Clock::time_point next_try_;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace bt::net
