#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/url.hpp"

namespace bt::net {

/// A TCP connection, plain or in TLS. Everything here throws Unavailable with the bare cause.
class Stream {
 public:
  struct Closed : Unavailable {
    Closed() : Unavailable("it closed the connection") {}
  };

  struct Options {
    bool tls = false;
    std::string certificate_file;  ///< Ours, with its key, as PEM. May be empty.
  };

  Stream(const Endpoint& endpoint, const Options& options, std::chrono::seconds patience);

  // `patience` is for each wait.
  void send(std::string_view bytes, std::chrono::seconds patience);
  /// Returns how much it has read, which is never nothing.
  std::size_t receive(std::span<char> room, std::chrono::seconds patience);

  /// Whether the other end has closed it, or has sent what nobody asked for.
  bool is_stale();

 private:
  struct Close {
    void operator()(void* curl) const;
  };

  void wait_for(short event, std::chrono::seconds patience) const;

  std::unique_ptr<void, Close> curl_;
  int socket_ = -1;
  bool tls_;
};

}  // namespace bt::net
