#include "track/error_log.hpp"

#include <memory>

namespace bt::track {
namespace {

std::uint64_t hash_of(auto... parts) {
  std::uint64_t hash = 0;
  ((hash = os::mix(hash ^ hash >> 32) + static_cast<std::uint64_t>(parts)), ...);
  return hash;
}

std::uint64_t key_of(const Error& error, capture::StackId allocated_by) {
  const std::uint64_t block = hash_of(error.what.index() + 1, allocated_by, error.freed_by);
  if (const auto* bad = std::get_if<BadFree>(&error.what)) return hash_of(block, error.stack, bad->kind);
  // Which call comes to notice damage is a matter of chance.
  const HeapError& slip = *std::get_if<HeapError>(&error.what);
  return hash_of(block, slip.exact ? error.stack : capture::StackId::none, slip.kind, slip.access);
}

}  // namespace

Error ErrorLog::add(Error error, capture::StackId allocated_by) {
  const std::uint64_t key = key_of(error, allocated_by);
  const os::Lock lock(mutex_);
  error.moment = moment_++;
  if (const std::uint32_t* serial = serials_.find(key)) {
    Error& record = records_[*serial];
    ++record.count;
    record.moment = error.moment;
    return record;
  }
  error.serial = records_.size();
  if (records_.add(error, arena_) != nullptr) serials_.insert(key, error.serial);
  return error;
}

void ErrorLog::forget_all() {
  first_ = records_.size();
  // Another thread may have been growing the old one at the fork, so it is not even fit to be destroyed.
  std::construct_at(&serials_);
}

}  // namespace bt::track
