#pragma once

#include "symbols/resolver.hpp"

namespace bt::symbols {

/// Groups addresses by module, so that the resolver is asked once for each.
class QueryBatch {
 public:
  /// Where the answer is in what `Resolver::resolve_all(queries())` returns.
  struct Ticket {
    std::size_t query = 0;
    std::size_t index = 0;
  };

  Ticket add_code(const Module& module, Address address) { return add(module, &Query::code, address); }
  Ticket add_data(const Module& module, Address address) { return add(module, &Query::data, address); }

  /// In the order in which their modules were first added.
  const std::vector<Query>& queries() const { return queries_; }

 private:
  Ticket add(const Module& module, std::vector<Address> Query::* list, Address address) {
    const auto [number, fresh] = numbers_.try_emplace(module, queries_.size());
    if (fresh) queries_.push_back({module});
    std::vector<Address>& addresses = queries_[number->second].*list;
    addresses.push_back(address);
    return {number->second, addresses.size() - 1};
  }

  std::map<Module, std::size_t> numbers_;
  std::vector<Query> queries_;
};

}  // namespace bt::symbols
