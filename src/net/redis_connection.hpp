#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "net/stream.hpp"

struct redisReader;  // NOLINT(readability-identifier-naming): hiredis's own name.

namespace bt::net {

/// How long a connection, or the answer to a small command, may take.
inline constexpr std::chrono::seconds redis_patience{2};

using RedisCommand = std::vector<std::string>;

struct RedisReply {
  bool nil = false;
  bool error = false;  ///< `text` is its message.
  std::int64_t number = 0;
  std::string text;
  std::vector<RedisReply> elements;
};

/// Redis was reached, and said no. That is no reason to keep other commands from it.
class RedisRefusal : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// Everything here throws Unavailable with the bare cause. The connection is then of no more use.
class RedisConnection {
 public:
  /// The scheme `rediss` means TLS, in which BACKTRACK_REDIS_CERTIFICATE_FILE may name our own certificate.
  explicit RedisConnection(const Url& url);

  void send(std::span<const RedisCommand> commands, std::chrono::seconds patience = redis_patience);
  /// The next reply, which may be an error.
  RedisReply receive(std::chrono::seconds patience = redis_patience);

  /// Sends all the commands, and then reads their replies: one round trip. Throws RedisRefusal for an error in any.
  std::vector<RedisReply> pipeline(std::span<const RedisCommand> commands,
                                   std::chrono::seconds patience = redis_patience);
  RedisReply ask(const RedisCommand& command);

  /// Whether the other end has closed it, as a Redis that was restarted has.
  bool is_stale() { return stream_.is_stale(); }

 private:
  struct Free {
    void operator()(redisReader* reader) const;
  };

  void explain_first_close() const;

  Stream::Options options_;
  Stream stream_;
  std::unique_ptr<redisReader, Free> reader_;
  bool has_answered_ = false;
};

}  // namespace bt::net
