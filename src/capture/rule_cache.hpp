#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "capture/growing_cache.hpp"
#include "capture/image.hpp"
#include "capture/rule.hpp"

namespace bt::capture {

/// The rule for each return address, read from the unwind tables once. It takes no lock, and is safe in a signal
/// handler if its keeper is.
class RuleCache {
  /// An entry is one word, so that it can never be seen half written: the rule, under the address's upper bits.
  /// The lower bits follow from those and the bucket.
  static constexpr unsigned implied_bits = os::cpu::address_bits + Rule::bit_count - 64;
  using Cache = GrowingCache<std::uint64_t, 2, 1U << implied_bits, 1U << 15>;

 public:
  /// Asked before a rule from `image` is kept. It says yes only if the image is never unloaded, or if `forget` will be
  /// called when it is.
  using Keeper = bool (*)(const Image& image, void* context);

  constexpr RuleCache() = default;
  void set_keeper(Keeper keeper, void* context) {
    keeper_ = keeper;
    context_ = context;
  }

  Rule find(Address return_address) {
    const std::optional<Rule> rule = kept().find(return_address);
    return rule ? *rule : learn(return_address);
  }

  /// The rules that are kept, for many lookups in a row.
  class Kept {
   public:
    explicit Kept(std::span<const Cache::Bucket> buckets) : buckets_(buckets) {}

    [[gnu::always_inline]] std::optional<Rule> find(Address return_address) const {
      for (const auto& way : buckets_[hash(return_address) & (buckets_.size() - 1)]) {
        // What the keeper did for the rule comes with it.
        const std::uint64_t entry = way.load(std::memory_order_acquire);
        if (entry >> Rule::bit_count == return_address >> implied_bits) [[likely]] {
          return Rule(entry & ((1U << Rule::bit_count) - 1));
        }
      }
      return std::nullopt;
    }

   private:
    std::span<const Cache::Bucket> buckets_;
  };
  Kept kept() { return Kept(cache_.buckets()); }

  void forget(Range code);

 private:
  static std::size_t hash(Address address) { return address ^ address >> implied_bits; }

  Rule learn(Address return_address);
  Rule find_by_build(const Image& image, Address return_address);

  Keeper keeper_ = nullptr;
  void* context_ = nullptr;
  Cache cache_;
  /// For the images that the keeper refuses: rules under a hash of build id and offset, which no unloading outdates.
  GrowingCache<std::uint64_t, 2, 256, 1U << 14> by_build_;
};

}  // namespace bt::capture
