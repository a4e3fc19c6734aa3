#include "net/redis.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <hiredis.h>
#include <poll.h>

#include <algorithm>
#include <utility>

#include "net/quiet_pipe.hpp"

namespace bt::net {
namespace {

constexpr std::size_t most_idle_connections = 16;

/// Redis was reached, and said no. That is no reason to keep other commands from it.
class RedisRefusal : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

RedisReply copy_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) throw RedisRefusal(std::string(reply.str, reply.len));
  RedisReply copy{.nil = reply.type == REDIS_REPLY_NIL, .number = reply.integer};
  if (reply.str != nullptr) copy.text.assign(reply.str, reply.len);
  for (const redisReply* element : std::span(reply.element, reply.elements)) copy.elements.push_back(copy_of(*element));
  return copy;
}

[[noreturn]] void throw_failure_of(const redisContext& context) {
  throw Unavailable(context.err == REDIS_ERR_IO && errno == EAGAIN ? "it did not answer in time" : context.errstr);
}

}  // namespace

void RedisConnection::Close::operator()(redisContext* context) const { ::redisFree(context); }

RedisConnection::RedisConnection(const Url& url)
    : context_(::redisConnectWithTimeout(url.endpoint.host.c_str(), url.endpoint.port, {Redis::patience.count(), 0})) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) throw Unavailable(context_->errstr);
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  try {
    if (!url.secret.empty()) {
      ask(url.user.empty() ? RedisCommand{"AUTH", url.secret} : RedisCommand{"AUTH", url.user, url.secret});
    }
  } catch (const RedisRefusal&) {
    throw RedisRefusal("it refused the password");  // Its own words may quote the command.
  }
  if (!url.path.empty()) ask({"SELECT", url.path.substr(1)});
}

std::vector<RedisReply> RedisConnection::pipeline(std::span<const RedisCommand> commands,
                                                  std::chrono::seconds patience) {
  const QuietPipe quiet;
  if (std::exchange(patience_, patience) != patience) ::redisSetTimeout(context_.get(), {patience.count(), 0});
  for (const RedisCommand& command : commands) {
    std::vector<const char*> words;
    std::vector<std::size_t> sizes;
    for (const std::string& word : command) {
      words.push_back(word.data());
      sizes.push_back(word.size());
    }
    if (::redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), sizes.data()) != 0) {
      throw_failure_of(*context_);
    }
  }
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    void* reply = nullptr;
    if (::redisGetReply(context_.get(), &reply) != REDIS_OK) throw_failure_of(*context_);
    const std::unique_ptr<void, decltype(&::freeReplyObject)> owner(reply, ::freeReplyObject);
    replies.push_back(copy_of(*static_cast<const redisReply*>(reply)));
  }
  return replies;
}

RedisReply RedisConnection::ask(const RedisCommand& command) {
  return std::move(pipeline({&command, 1}, Redis::patience)[0]);
}

bool RedisConnection::is_stale() const {
  pollfd unasked{context_->fd, POLLIN, 0};
  return ::poll(&unasked, 1, 0) != 0;
}

Redis::Redis(Url url) : url_(std::move(url)) {
  if (url_.path.find_first_not_of("0123456789", 1) != std::string::npos) {
    throw std::runtime_error("the path of a Redis address must be a database's number");
  }
}

std::optional<RedisConnection> Redis::take_idle() {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) {
    if (Clock::now() < next_try_) throw Unavailable(failure_);
    next_try_ = Clock::now() + patience;
  }
  while (!idle_.empty()) {
    RedisConnection connection = std::move(idle_.back());
    idle_.pop_back();
    if (!connection.is_stale()) return connection;
  }
  return std::nullopt;
}

void Redis::use(const std::function<void(RedisConnection&)>& work) {
  std::optional<RedisConnection> connection = take_idle();
  const Clock::time_point start = Clock::now();
  try {
    if (!connection) connection.emplace(url_);
    work(*connection);
  } catch (const Unavailable& error) {
    ++failures_;
    const std::string failure = fmt::format("{} cannot be used: {}", name(), error.what());
    const std::scoped_lock lock(mutex_);
    failure_ = dynamic_cast<const RedisRefusal*>(&error) != nullptr ? "" : failure;
    // The pause is as long as the failure took: a refused connection costs next to nothing to try again.
    next_try_ = Clock::now() + std::min<Clock::duration>(Clock::now() - start, patience);
    throw Unavailable(failure);
  }
  const std::scoped_lock lock(mutex_);
  failure_.clear();
  if (idle_.size() < most_idle_connections) idle_.push_back(std::move(*connection));
}

}  // namespace bt::net
