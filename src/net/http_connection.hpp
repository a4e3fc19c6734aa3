#pragma once

#include <sys/uio.h>

#include <atomic>
#include <chrono>
#include <span>
#include <string>

#include "posix/descriptor.hpp"

namespace bt::net {

/// One client's socket. A timeout for each read would let a client that drips bytes keep it for ever, so each stage of
/// a request has an allowance of time and of bytes.
class HttpConnection {
 public:
  using Clock = std::chrono::steady_clock;

  /// The most that a client may keep us waiting. Each byte that it moves earns some of that back.
  static constexpr std::chrono::seconds patience{10};
  static constexpr std::uint64_t least_bytes_per_second = 8 << 10;

  HttpConnection(posix::Descriptor socket, std::string peer) : socket_(std::move(socket)), peer_(std::move(peer)) {}

  const std::string& peer() const { return peer_; }

  /// False if the client stays silent, or once `stopping` is readable.
  bool await_request(int stopping);
  /// Starts a stage, in which that much may be read.
  void allow(std::uint64_t bytes);
  /// These two say how many bytes they moved: 0 if the client has gone, or has used up its allowance.
  std::size_t receive(std::span<char> room);
  std::size_t send(std::span<iovec> pieces);
  /// Lets the client read our answer, which closing over its unread bytes would destroy.
  void linger();

  /// From any thread: makes every wait fail.
  void cut() const;
  /// From any thread: since when it has owed us a request or been slow to move one, or else the end of time.
  Clock::time_point waiting_since() const { return waiting_ ? stage_start_.load() : Clock::time_point::max(); }

 private:
  bool wait_for(short event, int stopping = -1);
  std::size_t earn(ssize_t result);

  posix::Descriptor socket_;
  std::string peer_;
  std::uint64_t bytes_allowed_ = 0;
  Clock::duration time_allowed_ = patience;
  std::atomic<bool> waiting_ = true;
  std::atomic<Clock::time_point> stage_start_ = Clock::now();
};

}  // namespace bt::net
