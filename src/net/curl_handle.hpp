#pragma once

#include <curl/curl.h>

#include <chrono>
#include <memory>
#include <string>

namespace bt::net {

using CurlHandle = std::unique_ptr<CURL, decltype(&::curl_easy_cleanup)>;

/// Starts libcurl the first time. Never null.
CurlHandle make_curl_handle();

/// What all of our connections share: no signal, no proxy, no inheriting, and the user's certificate authorities.
void set_connection_options(CURL* curl, std::chrono::seconds patience);

/// For a message that names the server before it.
std::string cause_of(CURLcode error);

}  // namespace bt::net
