// Cutting an index into pieces that stand alone, for a store that keeps small values.
#include <algorithm>
#include <unordered_map>

#include "symbols/index/index.hpp"
#include "symbols/index/writer.hpp"

namespace bt::symbols::index {

/// Copies rows to a new index, with the scopes, names and files that they need.
class Index::Copier {
 public:
  explicit Copier(const Index& from) : from_(from) {}

  void copy(SymbolKind kind, const Row& row, Range within) {
    const Range range{std::max(row.range.low, within.low), std::min(row.range.high, within.high)};
    if (range.low < range.high) writer_.add_row(kind, {range, copy(row.scope), copy(row.place), copy(row.atos_place)});
  }

  std::string finish() { return writer_.finish(from_.build_, from_.warning_); }

 private:
  Place copy(Place place) {
    const auto [copied, is_new] = files_.try_emplace(place.file);
    if (is_new) copied->second = writer_.add_file(from_.file(place.file));
    place.file = copied->second;
    return place;
  }

  ScopeRef copy(ScopeRef innermost) {
    if (const auto copied = scopes_.find(innermost); copied != scopes_.end()) return copied->second;
    auto chain = from_.scopes_from(innermost);
    std::ranges::reverse(chain);
    for (auto& [ref, scope] : chain) {
      if (scopes_.contains(ref)) continue;
      scope.name = writer_.add_name(from_.name(scope.name));
      if (scope.caller) scope.caller = scopes_.at(*scope.caller);
      scope.call_site = copy(scope.call_site);
      scopes_.emplace(ref, writer_.add_scope(scope));
    }
    return scopes_.at(innermost);
  }

  const Index& from_;
  Writer writer_;
  std::unordered_map<FileRef, FileRef> files_;
  std::unordered_map<ScopeRef, ScopeRef> scopes_;
};

std::string Index::slice(Range range) const {
  return guarded([&] {
    Copier copier(*this);
    for (const SymbolKind kind : {SymbolKind::function, SymbolKind::variable}) {
      for_each_row(kind, range, [&](const Row& row) { copier.copy(kind, row, range); });
    }
    return copier.finish();
  });
}

std::vector<std::uint64_t> Index::buckets(std::uint64_t bucket_size) const {
  std::vector<std::uint64_t> numbers;
  const auto add = [&](const Row& row) {
    std::uint64_t number = row.range.low / bucket_size;
    if (!numbers.empty() && numbers.back() == number) ++number;
    for (; number <= (row.range.high - 1) / bucket_size && numbers.size() <= most_buckets; ++number) {
      numbers.push_back(number);
    }
  };
  for (const SymbolKind kind : {SymbolKind::function, SymbolKind::variable}) {
    guarded([&] { for_each_row(kind, {0, no_address}, add); });
  }
  if (numbers.size() > most_buckets) throw Error(label_ + " covers too many addresses to be cut into buckets");
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

}  // namespace bt::symbols::index
