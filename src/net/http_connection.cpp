#include "net/http_connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace bt::net {

bool HttpConnection::await_request(int stopping) {
  allow(longest_head);
  // Longer than a proxy keeps an idle connection, so that it is the one to close it.
  time_allowed_ = std::chrono::seconds(75);
  if (failed_ || (unread_.empty() && !(wait_for(POLLIN, stopping) && fill()))) return false;
  time_allowed_ = patience;
  return true;
}

void HttpConnection::allow(std::uint64_t bytes) {
  bytes_allowed_ = bytes;
  time_allowed_ = patience;
  stage_start_ = Clock::now();
}

bool HttpConnection::wait_for(short event, int stopping) {
  std::array<pollfd, 2> watched{{{socket_.get(), event, 0}, {stopping, POLLIN, 0}}};
  const Clock::time_point start = Clock::now();
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(time_allowed_).count();
  waiting_ = true;
  const int ready = timeout > 0 ? ::poll(watched.data(), watched.size(), static_cast<int>(timeout)) : 0;
  waiting_ = false;
  time_allowed_ -= Clock::now() - start;
  return watched[0].revents != 0 || (ready < 0 && errno == EINTR);
}

void HttpConnection::earn(std::size_t bytes) {
  const std::chrono::microseconds earned(bytes * 1'000'000 / least_bytes_per_second);
  time_allowed_ = std::min<Clock::duration>(patience, time_allowed_ + earned);
  if (bytes >= least_bytes_per_second) stage_start_ = Clock::now();
}

bool HttpConnection::fill() {
  while (true) {
    const ssize_t size = ::recv(socket_.get(), buffer_.data(), buffer_.size(), 0);
    if (size > 0) {
      unread_ = {buffer_.data(), static_cast<std::size_t>(size)};
      earn(unread_.size());
      return true;
    }
    if (size == 0 || errno != EAGAIN || !wait_for(POLLIN)) return false;
  }
}

ssize_t HttpConnection::read(char* bytes, std::size_t size) {
  // The end of the stream is an error too: nothing that we read may be ended by it.
  if (bytes_allowed_ == 0 || (unread_.empty() && !(flush() && fill()))) return -1;
  const std::size_t copied = unread_.copy(bytes, std::min<std::uint64_t>(size, bytes_allowed_));
  unread_.remove_prefix(copied);
  bytes_allowed_ -= copied;
  return static_cast<ssize_t>(copied);
}

bool HttpConnection::send_all(std::string_view bytes) {
  while (!failed_ && !bytes.empty()) {
    if (const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
      earn(static_cast<std::size_t>(sent));
    } else {
      failed_ = errno != EAGAIN || !wait_for(POLLOUT);
    }
  }
  return !failed_;
}

ssize_t HttpConnection::write(const char* bytes, std::size_t size) {
  if (unsent_.size() + size <= 64 << 10) {
    unsent_.append(bytes, size);
  } else if (flush()) {
    send_all({bytes, size});
  }
  return failed_ ? -1 : static_cast<ssize_t>(size);
}

bool HttpConnection::flush() {
  send_all(unsent_);
  unsent_.clear();
  return !failed_;
}

void HttpConnection::linger() {
  ::shutdown(socket_.get(), SHUT_WR);
  const Clock::time_point end = Clock::now() + std::chrono::seconds(2);
  do {
    time_allowed_ = end - Clock::now();
  } while (time_allowed_.count() > 0 && fill());
}

void HttpConnection::cut() const { ::shutdown(socket_.get(), SHUT_RDWR); }

void HttpConnection::get_remote_ip_and_port(std::string& ip, int& port) const {
  ip = peer_.host;
  port = peer_.port;
}

}  // namespace bt::net
