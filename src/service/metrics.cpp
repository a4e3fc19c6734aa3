#include "service/metrics.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

namespace bt::service {
namespace {

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  /// `rest` is what follows the family's name: a suffix, labels, or nothing.
  void sample(std::string_view rest, auto value) { text_ += fmt::format("{}{} {}\n", name_, rest, value); }

  void single(std::string_view name, std::string_view type, std::string_view help, std::uint64_t value) {
    family(name, type, help);
    sample("", value);
  }

  std::string finish() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

void expose_redis(Exposition& out, store::RedisStore& redis, std::uint64_t refills) {
  const store::RedisStore::Counters& counters = redis.counters();
  out.single("backtrack_redis_round_trips_total", "counter", "Round trips for lookups.", counters.round_trips);
  out.single("backtrack_redis_failures_total", "counter", "Times that Redis failed or refused.", redis.failures());
  out.single("backtrack_redis_refills_total", "counter", "Times that lost keys were put back.", refills);
  out.family("backtrack_buckets_total", "counter", "Buckets that lookups needed, by where they were found.");
  out.sample(R"({found="cache"})", counters.cached_buckets.load());
  out.sample(R"({found="redis"})", counters.fetched_buckets.load());
  out.sample(R"({found="nowhere"})", counters.lost_buckets.load());
  out.single("backtrack_cache_bytes", "gauge", "The size of the cached buckets.", redis.cached_bytes());
}

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<std::uint64_t>(::getpagesize());
}

}  // namespace

void Metrics::count_request(std::string_view route, int status, std::chrono::duration<double> time) {
  const std::scoped_lock lock(mutex_);
  OfRoute& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.count;
  counts.seconds += time.count();
  for (std::size_t step = 0; step < bounds.size(); ++step)
    counts.at_most[step] += time.count() <= bounds[step] ? 1U : 0U;
}

void Metrics::count_frames(const std::map<std::string_view, std::uint64_t>& by_status) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [status, count] : by_status) frames_[status] += count;
}

std::string Metrics::text(Repository& repository) {
  Exposition out;
  out.single("process_resident_memory_bytes", "gauge", "Resident memory, with mapped indexes.", resident_bytes());
  if (repository.redis()) expose_redis(out, *repository.redis(), repository.refills());

  const std::scoped_lock lock(mutex_);
  out.family("backtrack_frames_total", "counter", "Frames of /symbolicate, by their status.");
  for (const auto& [status, count] : frames_) out.sample(fmt::format(R"({{status="{}"}})", status), count);

  out.family("backtrack_requests_total", "counter", "Requests that were answered.");
  for (const auto& [route, counts] : routes_) {
    for (const auto& [status, count] : counts.by_status) {
      out.sample(fmt::format(R"({{route="{}",status="{}"}})", route, status), count);
    }
  }
  out.family("backtrack_request_seconds", "histogram", "From a request's first byte to its answer's last.");
  for (const auto& [route, counts] : routes_) {
    for (std::size_t step = 0; step < bounds.size(); ++step) {
      out.sample(fmt::format(R"(_bucket{{route="{}",le="{}"}})", route, bounds[step]), counts.at_most[step]);
    }
    out.sample(fmt::format(R"(_bucket{{route="{}",le="+Inf"}})", route), counts.count);
    out.sample(fmt::format(R"(_sum{{route="{}"}})", route), counts.seconds);
    out.sample(fmt::format(R"(_count{{route="{}"}})", route), counts.count);
  }
  return out.finish();
}

}  // namespace bt::service
