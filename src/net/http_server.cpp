#include "net/http_server.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "net/http_protocol.hpp"

namespace bt::net {
namespace {

Endpoint endpoint_of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const int error = ::getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(), host.size(),
                                  port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return error != 0 ? Endpoint{} : Endpoint{host.data(), static_cast<std::uint16_t>(std::stoi(port.data()))};
}

/// On the first of the host's addresses that can be had.
posix::Descriptor listen_at(const Endpoint& endpoint) {
  const std::string failure = "cannot listen on " + endpoint.text();
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found)) {
    throw std::runtime_error(failure + ": " + ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> addresses(found, ::freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    posix::Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!socket) continue;
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // Connections inherit it.
    if (::bind(socket.get(), address->ai_addr, address->ai_addrlen) == 0 && ::listen(socket.get(), SOMAXCONN) == 0) {
      return socket;
    }
  }
  posix::throw_errno(failure);
}

}  // namespace

/// The open connections and their threads. Only the accepting thread calls it.
class HttpServer::Connections {
 public:
  ~Connections() {
    std::unique_lock lock(mutex_);
    if (ended_.wait_for(lock, grace, [&] { return open_ == 0; })) return;
    for (const Slot& slot : slots_) {
      if (slot.connection) slot.connection->cut();
    }
  }

  void start(std::unique_ptr<HttpConnection> connection, const std::function<void(HttpConnection&)>& converse) {
    std::unique_lock lock(mutex_);
    if (open_ >= most_connections && !make_room(lock)) return;
    slots_.remove_if([](const Slot& slot) { return !slot.connection; });
    Slot& slot = slots_.emplace_back(Slot{std::move(connection)});
    try {
      slot.thread = std::jthread([this, &slot, converse] {
        converse(*slot.connection);
        const std::scoped_lock ending(mutex_);
        slot.connection.reset();
        --open_;
        ended_.notify_one();
      });
      ++open_;
    } catch (const std::system_error&) {
      slots_.pop_back();  // Out of threads: this client is turned away, and the others go on.
    }
  }

 private:
  struct Slot {
    std::unique_ptr<HttpConnection> connection;  ///< Null once its thread has nothing more to do.
    std::jthread thread;
  };

  bool make_room(std::unique_lock<std::mutex>& lock) {
    constexpr auto never = HttpConnection::Clock::time_point::max();
    const auto since = [&](const Slot& slot) { return slot.connection ? slot.connection->waiting_since() : never; };
    if (const Slot& slowest = *std::ranges::min_element(slots_, {}, since); since(slowest) != never) {
      slowest.connection->cut();
    }
    return ended_.wait_for(lock, std::chrono::seconds(1), [&] { return open_ < most_connections; });
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::size_t open_ = 0;
  std::list<Slot> slots_;  ///< Last, so that the threads are joined while the rest is alive.
};

HttpServer::HttpServer(Endpoint endpoint, Handlers handlers)
    : endpoint_(std::move(endpoint)), handlers_(std::move(handlers)), listener_(listen_at(endpoint_)) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  endpoint_.port = endpoint_of(address).port;
}

void HttpServer::run(int stopping) {
  Connections connections;
  std::array<pollfd, 2> watched{{{listener_.get(), POLLIN, 0}, {stopping, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0 || watched[1].revents == 0) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    posix::Descriptor socket(
        ::accept4(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      connections.start(
          std::make_unique<HttpConnection>(std::move(socket), endpoint_of(address).host),
          [this, stopping](HttpConnection& connection) { answer_requests(connection, handlers_, stopping); });
    } else if (errno != EAGAIN) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Out of descriptors, until a request ends.
    }
  }
  ::shutdown(listener_.get(), SHUT_RDWR);
}

}  // namespace bt::net
