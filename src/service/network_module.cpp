#include "service/network_module.hpp"

#include "service/serve.hpp"
#include "store/http_store.hpp"
#include "store/redis_store.hpp"

namespace bt::service {
namespace {

std::shared_ptr<store::Store> open_remote_store(const std::string& url) {
  if (net::is_redis_url(url)) return std::make_shared<store::RedisStore>(url);
  if (url.starts_with("http://") || url.starts_with("https://")) return std::make_shared<store::HttpStore>(url);
  throw std::runtime_error("a store's address must start with redis://, rediss://, http:// or https://");
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const NetworkModule backtrack_network_module{open_remote_store, serve};

}  // namespace bt::service
