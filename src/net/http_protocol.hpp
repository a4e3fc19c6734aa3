#pragma once

#include "net/http_connection.hpp"
#include "net/http_server.hpp"

namespace bt::net {

/// Answers one client's requests in turn, until it leaves, falls behind, or is idle while `stopping` is readable.
void answer_requests(HttpConnection& connection, const HttpServer::Handlers& handlers, int stopping);

}  // namespace bt::net
