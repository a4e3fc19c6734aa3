// Lookups for all the modules of a trace at once, which is how a store across a network is asked.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/store.hpp"
#include "symbols/index/index.hpp"

namespace bt::store {

/// `code` and `data` are as long as the query's, and in its order.
struct Reply {
  std::optional<symbols::Build> build;  ///< If the store has it.
  std::vector<symbols::InlineChain> code;
  std::vector<std::optional<symbols::Variable>> data;
  std::set<symbols::Address> lost;  ///< Addresses whose part of the index has been evicted or is damaged.
  std::string warning;
  bool unreachable = false;  ///< The store could not be asked, and the warning says why.

  static Reply nothing_for(const symbols::Query& query);
  static Reply failure_of(const symbols::Query& query, std::string cause);
  /// Throws index::Damaged.
  static Reply from_index(const symbols::Query& query, const symbols::index::Index& index);
};

/// One reply for each query, in order.
using LookUp = std::function<std::vector<Reply>(std::span<const symbols::Query>)>;

/// Serves a resolver, which asks module by module, from one call of a LookUp. It must outlive what it opens.
class BatchSource final : public symbols::Source {
 public:
  explicit BatchSource(LookUp look_up) : look_up_(std::move(look_up)) {}

  void expect(std::span<const symbols::Query> queries) override;
  std::unique_ptr<symbols::ModuleSymbols> open(const symbols::Module& module, symbols::Problems& problems) override;

 private:
  class Symbols;
  struct Expected {
    symbols::Query query;
    Reply reply;
  };

  std::shared_ptr<const Expected> reply_to(const symbols::Query& query);

  LookUp look_up_;
  std::mutex mutex_;
  std::map<symbols::Module, std::shared_ptr<const Expected>> expected_;
  std::set<symbols::Module> absent_;  ///< A resolver asks for these no more.
};

/// A store on another machine.
class RemoteStore : public Store {
 public:
  /// A LookUp. If the store cannot be reached, the replies say so.
  virtual std::vector<Reply> look_up(std::span<const symbols::Query> queries) = 0;

  void expect(std::span<const symbols::Query> queries) final { source_.expect(queries); }
  std::unique_ptr<symbols::ModuleSymbols> open(const symbols::Module& module, symbols::Problems& problems) final {
    return source_.open(module, problems);
  }

 private:
  BatchSource source_{[this](std::span<const symbols::Query> queries) { return look_up(queries); }};
};

}  // namespace bt::store
