#include "net/redis_connection.hpp"

#include <hiredis.h>

#include <array>
#include <cstdlib>

namespace bt::net {
namespace {

constexpr const char* certificate_variable = "BACKTRACK_REDIS_CERTIFICATE_FILE";

Stream::Options stream_options(const Url& url) {
  const char* certificate = std::getenv(certificate_variable);
  return {.tls = url.scheme == "rediss", .certificate_file = certificate != nullptr ? certificate : ""};
}

void append_command(std::string& out, const RedisCommand& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size = ::redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&::redisFreeCommand)> owner(text, ::redisFreeCommand);
  out.append(text, static_cast<std::size_t>(size));
}

RedisReply copy_of(const redisReply& reply) {
  RedisReply copy{
      .nil = reply.type == REDIS_REPLY_NIL, .error = reply.type == REDIS_REPLY_ERROR, .number = reply.integer};
  if (reply.str != nullptr) copy.text.assign(reply.str, reply.len);
  for (const redisReply* element : std::span(reply.element, reply.elements)) copy.elements.push_back(copy_of(*element));
  return copy;
}

void throw_if_refused(const RedisReply& reply) {
  if (reply.error) throw RedisRefusal(reply.text);
  for (const RedisReply& element : reply.elements) throw_if_refused(element);
}

}  // namespace

void RedisConnection::Free::operator()(redisReader* reader) const { ::redisReaderFree(reader); }

RedisConnection::RedisConnection(const Url& url)
    : options_(stream_options(url)), stream_(url.endpoint, options_, redis_patience), reader_(::redisReaderCreate()) {
  if (!reader_) throw std::bad_alloc();
  try {
    if (!url.secret.empty()) {
      ask(url.user.empty() ? RedisCommand{"AUTH", url.secret} : RedisCommand{"AUTH", url.user, url.secret});
    }
  } catch (const RedisRefusal&) {
    throw RedisRefusal("it refused the password");  // Its own words may quote the command.
  }
  if (!url.path.empty()) ask({"SELECT", url.path.substr(1)});
}

/// A Redis that does not like the handshake says nothing.
void RedisConnection::explain_first_close() const {
  if (has_answered_) return;
  const std::string closed = Stream::Closed().what();
  if (!options_.tls) throw Unavailable(closed + ". If it needs TLS, its address starts with rediss://");
  throw Unavailable(closed + ". If it needs a client's certificate, " + certificate_variable + " names one");
}

void RedisConnection::send(std::span<const RedisCommand> commands, std::chrono::seconds patience) try {
  std::string bytes;
  for (const RedisCommand& command : commands) append_command(bytes, command);
  stream_.send(bytes, patience);
} catch (const Stream::Closed&) {
  explain_first_close();
  throw;
}

RedisReply RedisConnection::receive(std::chrono::seconds patience) try {
  std::array<char, 16 << 10> piece;
  void* reply = nullptr;
  while (::redisReaderGetReply(reader_.get(), &reply) == REDIS_OK && reply == nullptr) {
    ::redisReaderFeed(reader_.get(), piece.data(), stream_.receive(piece, patience));
  }
  if (reply == nullptr) throw Unavailable("it does not answer as Redis does");
  const std::unique_ptr<void, decltype(&::freeReplyObject)> owner(reply, ::freeReplyObject);
  has_answered_ = true;
  return copy_of(*static_cast<const redisReply*>(reply));
} catch (const Stream::Closed&) {
  explain_first_close();
  throw;
}

std::vector<RedisReply> RedisConnection::pipeline(std::span<const RedisCommand> commands,
                                                  std::chrono::seconds patience) {
  send(commands, patience);
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) throw_if_refused(replies.emplace_back(receive(patience)));
  return replies;
}

RedisReply RedisConnection::ask(const RedisCommand& command) { return std::move(pipeline({&command, 1})[0]); }

}  // namespace bt::net
