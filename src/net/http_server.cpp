#include "net/http_server.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <poll.h>

#include <condition_variable>
#include <list>
#include <thread>

#include "net/http_connection.hpp"

namespace bt::net {
namespace {

/// What one request's callbacks share. httplib hands them no context, but they all run on the connection's thread.
struct Turn {
  HttpConnection& connection;
  HttpExchange exchange;
  bool unread_input = true;  ///< Then the next bytes are not a request, and the connection must end.
  bool expects_continue = false;
};
thread_local Turn* current_turn = nullptr;

class ArrivingRequest final : public HttpRequest {
 public:
  ArrivingRequest(const httplib::Request& request, const httplib::ContentReader* reader)
      : request_(request), reader_(reader) {}

  const std::string& method() const override { return request_.method; }
  const std::string& path() const override { return request_.path; }
  std::string header(const std::string& name) const override { return request_.get_header_value(name); }
  std::string parameter(const std::string& name) const override { return request_.get_param_value(name); }

  void read_body(std::uint64_t limit, const std::function<void(std::string_view)>& take) override {
    Turn& turn = *current_turn;
    if (!turn.unread_input || reader_ == nullptr) return;
    const auto too_large = [&] { return Refusal(413, fmt::format("the body may have at most {} MiB", limit >> 20)); };
    if (request_.get_header_value<std::uint64_t>("Content-Length") > limit) throw too_large();

    turn.connection.allow(2 * limit);  // With room for the framing of chunks.
    if (turn.expects_continue) static_cast<httplib::Stream&>(turn.connection).write("HTTP/1.1 100 Continue\r\n\r\n");
    std::uint64_t size = 0;
    const bool whole = (*reader_)([&](const char* bytes, std::size_t count) {
      size += count;
      if (size <= limit) take({bytes, count});
      return size <= limit;
    });
    if (size > limit) throw too_large();
    if (!whole) throw Refusal(400, "the body is cut short, came too slowly, or is not encoded as its headers say");
    turn.unread_input = false;
  }

 private:
  const httplib::Request& request_;
  const httplib::ContentReader* reader_;
};

/// Turns off what httplib would do unasked: invite a body that may yet be refused, split it as a form, cut the answer
/// into ranges that it does not check, and spend milliseconds on compressing it.
void take_charge_of(httplib::Request& request) {
  current_turn->expects_continue = request.get_header_value("Expect") == "100-continue";
  current_turn->unread_input =
      request.has_header("Transfer-Encoding") || request.get_header_value<std::uint64_t>("Content-Length") > 0;
  for (const char* name : {"Expect", "Content-Type", "Accept-Encoding"}) request.headers.erase(name);
  request.ranges.clear();
}

void fill_response(httplib::Response& response, HttpResponse made) {
  response.status = made.status;
  for (const auto& [name, value] : made.headers) response.set_header(name, value);
  current_turn->exchange.bytes = made.large_body ? made.large_body->size() : made.body.size();
  if (!made.large_body) {
    response.body = std::move(made.body);
    if (!made.type.empty()) response.set_header("Content-Type", made.type);
    return;
  }
  response.set_content_provider(
      made.large_body->size(), made.type,
      [body = made.large_body](std::size_t offset, std::size_t size, httplib::DataSink& sink) {
        return sink.write(body->data() + offset, size);
      });
}

std::optional<Endpoint> endpoint_of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  if (::getnameinfo(generic, sizeof address, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) return {};
  return Endpoint{host.data()};
}

}  // namespace

class HttpServer::Protocol final : public httplib::Server {
 public:
  Protocol(Endpoint& endpoint, HttpServer::Handlers handlers) : handlers_(std::move(handlers)) {
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      answer({request, nullptr}, response);
      return HandlerResponse::Handled;
    });
    Post(R"([\s\S]*)", [this](const httplib::Request& request, httplib::Response& response,
                              const httplib::ContentReader& reader) { answer({request, &reader}, response); });
    set_post_routing_handler([](const httplib::Request& request, httplib::Response& response) {
      Turn& turn = *current_turn;
      turn.connection.allow(0);
      turn.exchange = {request.remote_addr, request.method, request.path, response.status, turn.exchange.bytes};
      response.headers.erase("Keep-Alive");
      if (turn.unread_input && !response.has_header("Connection")) response.set_header("Connection", "close");
    });
    listen_at(endpoint);
  }

  int listener() const { return listener_.get(); }

  void converse(HttpConnection& connection, int stopping) {
    for (bool closed = false; !closed && connection.await_request(stopping);) {
      const auto start = HttpConnection::Clock::now();
      Turn turn{connection};
      current_turn = &turn;
      const bool answered = process_request(connection, false, closed, take_charge_of);
      current_turn = nullptr;
      closed |= !connection.flush() || !answered;
      turn.exchange.time = HttpConnection::Clock::now() - start;
      if (turn.exchange.status != 0) handlers_.record(turn.exchange);
      if (turn.unread_input) return connection.linger();
    }
  }

 private:
  void answer(ArrivingRequest request, httplib::Response& response) const {
    fill_response(response, handlers_.answer(request));
  }

  void listen_at(Endpoint& endpoint) {
    // httplib's default is SO_REUSEPORT, with which a second server would quietly take half of the requests.
    set_socket_options([](int socket) {
      const int on = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_tcp_nodelay(true);  // Connections inherit it.
    errno = EADDRNOTAVAIL;
    const int port = endpoint.port == 0                           ? bind_to_any_port(endpoint.host)
                     : bind_to_port(endpoint.host, endpoint.port) ? endpoint.port
                                                                  : -1;
    if (port < 0) posix::throw_errno("cannot listen on " + endpoint.text());
    endpoint.port = static_cast<std::uint16_t>(port);
    listener_ = posix::Descriptor(svr_sock_);
    ::listen(listener(), SOMAXCONN);  // httplib's backlog is 5.
    ::fcntl(listener(), F_SETFL, O_NONBLOCK);
  }

  HttpServer::Handlers handlers_;
  posix::Descriptor listener_;
};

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
    : endpoint_(std::move(endpoint)), protocol_(std::make_unique<Protocol>(endpoint_, std::move(handlers))) {}

HttpServer::~HttpServer() = default;

void HttpServer::run(int stopping) {
  Connections connections;
  std::array<pollfd, 2> watched{{{protocol_->listener(), POLLIN, 0}, {stopping, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0 || watched[1].revents == 0) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    posix::Descriptor socket(
        ::accept4(protocol_->listener(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      connections.start(std::make_unique<HttpConnection>(std::move(socket), endpoint_of(address).value_or(Endpoint{})),
                        [this, stopping](HttpConnection& connection) { protocol_->converse(connection, stopping); });
    } else if (errno != EAGAIN) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Out of descriptors, until a request ends.
    }
  }
  ::shutdown(protocol_->listener(), SHUT_RDWR);
}

}  // namespace bt::net
