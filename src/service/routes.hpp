#pragma once

#include <string>
#include <thread>

#include "net/http_server.hpp"
#include "posix/semaphore.hpp"
#include "service/metrics.hpp"
#include "service/repository.hpp"

namespace bt::service {

/// The service's routes, as docs/service-api.md has them. Safe across threads.
class Routes {
 public:
  static constexpr std::uint64_t largest_body = 4 << 20;
  static constexpr std::uint64_t largest_upload = std::uint64_t{4} << 30;

  /// With no `token`, nothing can be added or removed.
  Routes(Repository& repository, std::string token) : repository_(repository), token_(std::move(token)) {}

  /// Every failure is a response too.
  net::HttpResponse answer(net::HttpRequest& request);
  static net::HttpResponse refuse(const net::Refusal& refusal);
  void count(const net::HttpExchange& exchange);

 private:
  struct Route;
  struct Body;

  static std::span<const Route> table();
  net::HttpResponse dispatch(net::HttpRequest& request);
  void authorize(const net::HttpRequest& request) const;
  static void check_size(std::span<const symbols::Query> queries, std::size_t& room);

  // `id` is what stands for the * of the route's path.
  net::HttpResponse symbolicate(net::HttpRequest& request, std::string_view id);
  net::HttpResponse symbolize(net::HttpRequest& request, std::string_view id);
  net::HttpResponse lookup(net::HttpRequest& request, std::string_view id);
  net::HttpResponse upload(net::HttpRequest& request, std::string_view id);
  net::HttpResponse list(net::HttpRequest& request, std::string_view id);
  net::HttpResponse remove(net::HttpRequest& request, std::string_view id);
  net::HttpResponse debuginfo(net::HttpRequest& request, std::string_view id);
  net::HttpResponse healthcheck(net::HttpRequest& request, std::string_view id);
  net::HttpResponse metrics(net::HttpRequest& request, std::string_view id);

  Repository& repository_;
  std::string token_;
  Metrics metrics_;
  posix::Semaphore large_requests_{std::max(2U, std::thread::hardware_concurrency())};
};

}  // namespace bt::service
