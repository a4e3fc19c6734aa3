#pragma once

#include <httplib.h>

#include <array>
#include <atomic>
#include <chrono>
#include <string>

#include "net/url.hpp"
#include "posix/descriptor.hpp"

namespace bt::net {

/// One client's socket. httplib's own stream limits each read, so a client that drips bytes keeps it for ever, and may
/// send a header without end. This one gives each stage of a request an allowance of time and of bytes.
class HttpConnection final : public httplib::Stream {
 public:
  using Clock = std::chrono::steady_clock;

  /// The most that a client may keep us waiting. Each byte that it moves earns some of that back.
  static constexpr std::chrono::seconds patience{10};
  static constexpr std::uint64_t least_bytes_per_second = 8 << 10;
  static constexpr std::uint64_t longest_head = 32 << 10;

  HttpConnection(posix::Descriptor socket, Endpoint peer) : socket_(std::move(socket)), peer_(std::move(peer)) {}

  /// False if the client has gone, if it stays silent, or once `stopping` is readable.
  bool await_request(int stopping);
  /// Starts a stage, in which that much may be read.
  void allow(std::uint64_t bytes);
  bool flush();
  /// Lets the client read our answer, which closing over its unread bytes would destroy.
  void linger();

  /// From any thread: makes every wait fail.
  void cut() const;
  /// From any thread: since when it has owed us a request or been slow to move one, or else the end of time.
  Clock::time_point waiting_since() const { return waiting_ ? stage_start_.load() : Clock::time_point::max(); }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return !failed_; }
  ssize_t read(char* bytes, std::size_t size) override;
  ssize_t write(const char* bytes, std::size_t size) override;
  void get_remote_ip_and_port(std::string& ip, int& port) const override;
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_.get(); }

 private:
  bool wait_for(short event, int stopping = -1);
  void earn(std::size_t bytes);
  bool fill();
  bool send_all(std::string_view bytes);

  posix::Descriptor socket_;
  Endpoint peer_;
  std::array<char, 16 << 10> buffer_{};
  std::string_view unread_;  ///< In `buffer_`.
  std::string unsent_;       ///< So that a head and a small body leave in one packet.
  std::uint64_t bytes_allowed_ = 0;
  Clock::duration time_allowed_ = patience;
  bool failed_ = false;
  std::atomic<bool> waiting_ = true;
  std::atomic<Clock::time_point> stage_start_ = Clock::now();
};

}  // namespace bt::net
