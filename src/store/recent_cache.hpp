#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace bt::store {

/// The values that were used most recently, up to a total weight. Safe across threads.
template <class Value>
class RecentCache {
 public:
  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null if there is none.
  std::shared_ptr<const Value> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
    return found->second->value;
  }

  void put(const std::string& key, std::shared_ptr<const Value> value, std::size_t weight) {
    const std::scoped_lock lock(mutex_);
    drop(key);
    if (weight > capacity_) return;
    while (weight_ + weight > capacity_) drop(newest_first_.back().key);
    newest_first_.push_front({key, std::move(value), weight});
    places_.emplace(key, newest_first_.begin());
    weight_ += weight;
  }

  void erase(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    drop(key);
  }

  std::size_t weight() {
    const std::scoped_lock lock(mutex_);
    return weight_;
  }

 private:
  struct Item {
    std::string key;
    std::shared_ptr<const Value> value;
    std::size_t weight;
  };

  void drop(const std::string& key) {
    if (const auto place = places_.extract(key)) {
      weight_ -= place.mapped()->weight;
      newest_first_.erase(place.mapped());
    }
  }

  std::mutex mutex_;
  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Item> newest_first_;
  std::unordered_map<std::string, typename std::list<Item>::iterator> places_;
};

}  // namespace bt::store
