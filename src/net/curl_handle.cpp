#include "net/curl_handle.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <stdexcept>

namespace bt::net {
namespace {

int close_on_exec(void* /*context*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  return ::fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

}  // namespace

CurlHandle make_curl_handle() {
  static const CURLcode started = ::curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw std::runtime_error("libcurl cannot start: " + cause_of(started));
  CurlHandle handle(::curl_easy_init(), ::curl_easy_cleanup);
  if (!handle) throw std::bad_alloc();
  return handle;
}

void set_connection_options(CURL* curl, std::chrono::seconds patience) {
  ::curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  ::curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{patience.count()});
  ::curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
  ::curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // Otherwise http_proxy, which may be set for the checked program, would be given the token.
  ::curl_easy_setopt(curl, CURLOPT_PROXY, "");
  // libcurl names the system's authorities itself, so OpenSSL never looks at these.
  if (const char* file = std::getenv("SSL_CERT_FILE"); file && *file) ::curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  if (const char* path = std::getenv("SSL_CERT_DIR"); path && *path) ::curl_easy_setopt(curl, CURLOPT_CAPATH, path);
}

std::string cause_of(CURLcode error) {
  switch (error) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
      return "no connection could be made";
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
      return "it did not answer";
    case CURLE_SEND_ERROR:
      return "it did not take the whole request";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is not trusted. SSL_CERT_FILE can name your own authority";
    case CURLE_SSL_CACERT_BADFILE:
      return "the certificate authorities cannot be read. SSL_CERT_FILE can name a file of them";
    default:
      return ::curl_easy_strerror(error);
  }
}

}  // namespace bt::net
