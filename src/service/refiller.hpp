#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "service/disk_store.hpp"
#include "store/redis_store.hpp"

namespace bt::service {

/// Puts back what Redis has lost, on a thread of its own, so that no request waits for that.
class Refiller {
 public:
  explicit Refiller(store::RedisStore& redis) : redis_(redis) {}

  /// With no `lost` addresses, the whole build is meant. A request may be dropped: the next miss makes it again.
  void request(SharedIndex index, const std::set<symbols::Address>& lost);

  std::uint64_t refills() const { return refills_; }

 private:
  struct Job {
    SharedIndex index;
    std::set<symbols::Address> lost;
  };

  void work(const std::stop_token& stop);

  store::RedisStore& redis_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::map<std::string, Job> jobs_;
  std::atomic<std::uint64_t> refills_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace bt::service
