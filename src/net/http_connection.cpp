#include "net/http_connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>

namespace bt::net {

bool HttpConnection::await_request(int stopping) {
  allow(0);
  // Longer than a proxy keeps an idle connection, so that it is the one to close it.
  time_allowed_ = std::chrono::seconds(75);
  return wait_for(POLLIN, stopping);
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

/// Takes what recv or sendmsg returned, and gives the number of bytes.
std::size_t HttpConnection::earn(ssize_t result) {
  const auto bytes = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
  const std::chrono::microseconds earned(bytes * 1'000'000 / least_bytes_per_second);
  time_allowed_ = std::min<Clock::duration>(patience, time_allowed_ + earned);
  if (bytes >= least_bytes_per_second) stage_start_ = Clock::now();
  return bytes;
}

std::size_t HttpConnection::receive(std::span<char> room) {
  if (bytes_allowed_ == 0) return 0;
  ssize_t result = 0;
  do {
    result = ::recv(socket_.get(), room.data(), std::min<std::uint64_t>(room.size(), bytes_allowed_), 0);
  } while (result < 0 && errno == EAGAIN && wait_for(POLLIN));
  const std::size_t size = earn(result);
  bytes_allowed_ -= size;
  return size;
}

std::size_t HttpConnection::send(std::span<iovec> pieces) {
  const msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
  ssize_t result = 0;
  do {
    result = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  } while (result < 0 && errno == EAGAIN && wait_for(POLLOUT));
  return earn(result);
}

void HttpConnection::linger() {
  ::shutdown(socket_.get(), SHUT_WR);
  bytes_allowed_ = std::numeric_limits<std::uint64_t>::max();
  std::array<char, 16 << 10> unwanted{};
  const Clock::time_point end = Clock::now() + std::chrono::seconds(2);
  do {
    time_allowed_ = end - Clock::now();
  } while (time_allowed_.count() > 0 && receive(unwanted) > 0);
}

void HttpConnection::cut() const { ::shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace bt::net
