#include "capture/rule_cache.hpp"

#include "capture/cursor.hpp"

namespace bt::capture {

Rule RuleCache::learn(Address return_address) {
  // Code outside every image is looked for each time, since an image may yet be loaded there.
  const std::optional<Image> image = Image::containing(return_address - 1);
  if (!image) return Rule();

  Rule rule;
  if (is_context_bottom(return_address)) {
    rule = Rule::outermost();
  } else if (const std::optional<Row> row = find_row(*image, return_address - 1)) {
    rule = Rule::reduce(*row);
  }
  if (keeper_ != nullptr && keeper_(*image, context_)) {
    cache_.insert(hash(return_address), return_address >> implied_bits << Rule::bit_count | rule.bits());
  }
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
