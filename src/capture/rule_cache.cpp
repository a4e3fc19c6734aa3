#include "capture/rule_cache.hpp"

#include <cstring>

#include "os/glibc/frames.hpp"
#include "os/hash_map.hpp"

namespace bt::capture {
namespace {

Rule read_rule(const Image& image, Address return_address) {
  if (os::glibc::is_context_bottom(return_address)) return Rule::outermost();
  const std::optional<Row> row = find_row(image, return_address - 1);
  return row ? Rule::reduce(*row) : Rule();
}

}  // namespace

Rule RuleCache::learn(Address return_address) {
  // Code outside every image is looked for each time, since an image may yet be loaded there.
  const std::optional<Image> image = Image::containing(return_address - 1);
  if (!image) return Rule();
  if (keeper_ == nullptr || !keeper_(*image, context_)) return find_by_build(*image, return_address);

  const Rule rule = read_rule(*image, return_address);
  cache_.insert(hash(return_address), return_address >> implied_bits << Rule::bit_count | rule.bits());
  return rule;
}

Rule RuleCache::find_by_build(const Image& image, Address return_address) {
  // A shorter one is no hash, and may be the same for two builds.
  std::uint64_t build = 0;
  const Bytes build_id = image.build_id();
  if (build_id.size() < sizeof build) return read_rule(image, return_address);
  std::memcpy(&build, build_id.data(), sizeof build);

  const std::uint64_t key = os::mix(build ^ (return_address - image.bias));
  const std::size_t bucket = key ^ key >> 32;
  const std::uint64_t tag = key >> Rule::bit_count << Rule::bit_count;
  for (const auto& way : by_build_.bucket(bucket)) {
    const std::uint64_t bits = way.load(std::memory_order_relaxed) ^ tag;
    if (bits >> Rule::bit_count == 0) return Rule(static_cast<std::uint32_t>(bits));
  }
  const Rule rule = read_rule(image, return_address);
  by_build_.insert(bucket, tag | rule.bits());
  return rule;
}

void RuleCache::forget(Range code) {
  const Range tags{code.begin >> implied_bits, (code.end >> implied_bits) + 1};
  for (auto& bucket : cache_.buckets()) {
    for (auto& way : bucket) {
      if (tags.contains(way.load(std::memory_order_relaxed) >> Rule::bit_count))
        way.store(0, std::memory_order_relaxed);
    }
  }
}

}  // namespace bt::capture
