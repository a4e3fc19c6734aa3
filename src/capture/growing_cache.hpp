#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "os/cpu.hpp"
#include "os/pages.hpp"
#include "os/range.hpp"

namespace bt::capture {

/// The storage of a set-associative cache of single words, which any thread may read or write without a lock.
///
/// It starts small, because a short process pays for every page that it touches. When it has missed often enough, an
/// empty larger one takes its place. The old one stays mapped, since a thread may still be in it.
template <class Word, std::size_t Ways, std::size_t FirstBuckets, std::size_t MostBuckets>
class GrowingCache {
 public:
  struct alignas(Ways * sizeof(std::atomic<Word>)) Bucket : std::array<std::atomic<Word>, Ways> {};

  constexpr GrowingCache() = default;
  GrowingCache(const GrowingCache&) = delete;
  ~GrowingCache() {
    for (Bucket* table : std::span(tables_).first(grown_)) os::unmap_pages(table);
  }

  Bucket& bucket(std::size_t hash) {
    const std::span<Bucket> table = buckets();
    return table[hash & (table.size() - 1)];
  }

  /// Puts `word` first in its bucket, and drops the last. Moving the others can bring back one that another thread has
  /// just erased, so this is for words that are never wrong.
  void insert_first(std::size_t hash, Word word) {
    Bucket& ways = bucket(hash);
    for (std::size_t way = Ways - 1; way > 0; --way) {
      ways[way].store(ways[way - 1].load(std::memory_order_acquire), std::memory_order_release);
    }
    ways[0].store(word, std::memory_order_release);
    count_insertion();
  }

  /// Puts `word` in an empty way, or else in each by turns. It writes no other word.
  void insert(std::size_t hash, Word word) {
    Bucket& ways = bucket(hash);
    const auto empty = std::find(ways.begin(), ways.end(), Word{});
    (empty != ways.end() ? *empty : ways[insertions_ % Ways]).store(word, std::memory_order_release);
    count_insertion();
  }

  std::span<Bucket> buckets() {
    // The size is read first and stored last, so it never exceeds the table's.
    const std::size_t size = FirstBuckets + added_buckets_.load(std::memory_order_acquire);
    return {os::pointer_to<Bucket>(os::address_of(first_.data()) + moved_by_.load(std::memory_order_acquire)), size};
  }

 private:
  static constexpr std::size_t growth = 8;

  void count_insertion() {
    const std::size_t size = buckets().size();
    if (++insertions_ == size * Ways && size < MostBuckets) grow(size * growth);
  }

  void grow(std::size_t size) {
    auto* const table = static_cast<Bucket*>(os::map_pages(size * sizeof(Bucket)));
    if (table == nullptr) return;
    if (size * sizeof(Bucket) >= os::cpu::huge_page_size) os::prefer_huge_pages(table, size * sizeof(Bucket));
    tables_[grown_++] = table;
    moved_by_.store(os::address_of(table) - os::address_of(first_.data()), std::memory_order_release);
    added_buckets_.store(size - FirstBuckets, std::memory_order_release);
  }

  // The present table, as differences from the first: so a new cache is all zeros, and a lookup takes no branch.
  std::atomic<std::size_t> moved_by_ = 0;
  std::atomic<std::size_t> added_buckets_ = 0;
  std::array<Bucket, FirstBuckets> first_{};
  std::atomic<std::size_t> insertions_ = 0;
  std::array<Bucket*, 4> tables_{};
  std::size_t grown_ = 0;
};

}  // namespace bt::capture
