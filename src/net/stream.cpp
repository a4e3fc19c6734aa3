// libcurl makes the connection, so that Redis and HTTP have one TLS and trust the same authorities. hiredis has no TLS
// before version 1.
#include "net/stream.hpp"

#include <poll.h>

#include <optional>
#include <system_error>

#include "net/curl_handle.hpp"
#include "net/quiet_pipe.hpp"

namespace bt::net {
namespace {

[[noreturn]] void throw_connect_failure(CURL* curl, CURLcode error) {
  long number = 0;
  ::curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
  if (error == CURLE_COULDNT_CONNECT && number != 0) {
    throw Unavailable(std::generic_category().message(static_cast<int>(number)));
  }
  if (error == CURLE_SSL_CERTPROBLEM) throw Unavailable("our certificate and its key cannot be read");
  throw Unavailable(cause_of(error));
}

}  // namespace

void Stream::Close::operator()(void* curl) const {
  const QuietPipe quiet;  // TLS says goodbye.
  ::curl_easy_cleanup(curl);
}

Stream::Stream(const Endpoint& endpoint, const Options& options, std::chrono::seconds patience)
    : curl_(make_curl_handle().release()), tls_(options.tls) {
  const QuietPipe quiet;
  CURL* const curl = curl_.get();
  set_connection_options(curl, patience);
  ::curl_easy_setopt(curl, CURLOPT_URL, ((tls_ ? "https://" : "http://") + endpoint.text()).c_str());
  ::curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
  ::curl_easy_setopt(curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
  if (!options.certificate_file.empty()) ::curl_easy_setopt(curl, CURLOPT_SSLCERT, options.certificate_file.c_str());
  if (const CURLcode error = ::curl_easy_perform(curl); error != CURLE_OK) throw_connect_failure(curl, error);
  ::curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &socket_);
}

void Stream::wait_for(short event, std::chrono::seconds patience) const {
  pollfd wanted{socket_, event, 0};
  if (::poll(&wanted, 1, static_cast<int>(std::chrono::milliseconds(patience).count())) == 0) {
    throw Unavailable("it did not answer in time");
  }
}

void Stream::send(std::string_view bytes, std::chrono::seconds patience) {
  const QuietPipe quiet;
  while (!bytes.empty()) {
    std::size_t sent = 0;
    const CURLcode error = ::curl_easy_send(curl_.get(), bytes.data(), bytes.size(), &sent);
    if (error != CURLE_OK && error != CURLE_AGAIN) throw Closed();
    if (error == CURLE_AGAIN) wait_for(POLLOUT, patience);
    bytes.remove_prefix(sent);
  }
}

std::size_t Stream::receive(std::span<char> room, std::chrono::seconds patience) {
  std::optional<QuietPipe> quiet;
  if (tls_) quiet.emplace();  // It may write while it reads.
  for (;; wait_for(POLLIN, patience)) {
    std::size_t received = 0;
    const CURLcode error = ::curl_easy_recv(curl_.get(), room.data(), room.size(), &received);
    if (error == CURLE_OK && received != 0) return received;
    if (error != CURLE_AGAIN) throw Closed();
  }
}

bool Stream::is_stale() {
  pollfd unasked{socket_, POLLIN, 0};
  if (::poll(&unasked, 1, 0) == 0) return false;
  // TLS has messages of its own.
  const QuietPipe quiet;
  char byte = 0;
  std::size_t received = 0;
  return ::curl_easy_recv(curl_.get(), &byte, 1, &received) != CURLE_AGAIN;
}

}  // namespace bt::net
