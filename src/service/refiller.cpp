#include "service/refiller.hpp"

#include "service/log.hpp"

namespace bt::service {

void Refiller::request(SharedIndex index, const std::set<symbols::Address>& lost) {
  constexpr std::size_t most_jobs = 256;
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() == most_jobs) return;
  Job& job = jobs_[index->build().id];
  job.index = std::move(index);
  for (const symbols::Address address : lost) job.lost.insert(address - address % store::bucket_size);
  wake_.notify_one();
}

void Refiller::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (std::string last; wake_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested();) {
    // In turn, so that a build which is evicted again and again does not keep the others out.
    const auto next = jobs_.upper_bound(last);
    const auto job = jobs_.extract(next != jobs_.end() ? next : jobs_.begin());
    last = job.key();
    lock.unlock();
    bool failed = false;
    try {
      refills_ += redis_.put(*job.mapped().index, job.mapped().lost).is_new ? 1 : 0;
    } catch (const std::exception& error) {
      log_line("backtrack: build " + last + " was not put back in Redis: " + error.what());
      failed = true;
    }
    lock.lock();
    // A Redis that is full or read-only is not to be tried for every request.
    if (failed) wake_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
  }
}

}  // namespace bt::service
