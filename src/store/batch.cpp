#include "store/batch.hpp"

#include <utility>

namespace bt::store {

using symbols::Address;
using symbols::Problems;
using symbols::Query;

Reply Reply::nothing_for(const Query& query) {
  Reply reply;
  reply.code.resize(query.code.size());
  reply.data.resize(query.data.size());
  return reply;
}

Reply Reply::failure_of(const Query& query, std::string cause) {
  Reply reply = nothing_for(query);
  reply.warning = std::move(cause);
  reply.unreachable = true;
  return reply;
}

Reply Reply::from_index(const Query& query, const symbols::index::Index& index) {
  return {.build = index.build(),
          .code = index.find_code(query.code, query.module.line_rule),
          .data = index.find_data(query.data),
          .warning = index.warning()};
}

class BatchSource::Symbols final : public symbols::ModuleSymbols {
 public:
  Symbols(BatchSource& source, symbols::Module module, symbols::Detail detail)
      : source_(source), module_(std::move(module)), detail_(detail) {}

  symbols::Detail detail() const override { return detail_; }

  std::vector<symbols::InlineChain> find_code(std::span<const Address> addresses, Problems& problems) override {
    return ask({.module = module_, .code = {addresses.begin(), addresses.end()}}, problems)->reply.code;
  }

  std::vector<std::optional<symbols::Variable>> find_data(std::span<const Address> addresses,
                                                          Problems& problems) override {
    return ask({.module = module_, .data = {addresses.begin(), addresses.end()}}, problems)->reply.data;
  }

 private:
  std::shared_ptr<const Expected> ask(const Query& query, Problems& problems) {
    std::shared_ptr<const Expected> answered = source_.reply_to(query);
    if (!answered->reply.warning.empty()) symbols::note(problems, answered->reply.warning);
    return answered;
  }

  BatchSource& source_;
  symbols::Module module_;
  symbols::Detail detail_;
};

void BatchSource::expect(std::span<const Query> queries) {
  std::vector<Query> wanted;
  std::unique_lock lock(mutex_);
  std::ranges::copy_if(queries, std::back_inserter(wanted), [&](const Query& query) {
    return symbols::is_build_id(query.module.build_id) && !absent_.contains(query.module);
  });
  lock.unlock();
  if (wanted.empty()) return;

  std::vector<Reply> replies = look_up_(wanted);
  lock.lock();
  for (std::size_t number = 0; number < wanted.size(); ++number) {
    std::shared_ptr<const Expected>& slot = expected_[wanted[number].module];
    slot = std::make_shared<Expected>(Expected{std::move(wanted[number]), std::move(replies[number])});
  }
}

/// What was expected, if that has the addresses that are asked for.
std::shared_ptr<const BatchSource::Expected> BatchSource::reply_to(const Query& query) {
  if (const std::scoped_lock lock(mutex_); expected_.contains(query.module)) {
    const std::shared_ptr<const Expected>& known = expected_[query.module];
    if ((query.code.empty() || query.code == known->query.code) &&
        (query.data.empty() || query.data == known->query.data)) {
      return known;
    }
  }
  return std::make_shared<Expected>(Expected{query, std::move(look_up_({&query, 1})[0])});
}

std::unique_ptr<symbols::ModuleSymbols> BatchSource::open(const symbols::Module& module, Problems& problems) {
  if (!symbols::is_build_id(module.build_id)) return nullptr;
  const std::shared_ptr<const Expected> answered = reply_to({module});
  const Reply& reply = answered->reply;
  if (!reply.build) {
    if (!reply.warning.empty()) symbols::note(problems, reply.warning);
    const std::scoped_lock lock(mutex_);
    absent_.insert(module);
    return nullptr;
  }
  // With parts lost, a whole copy on this machine is better.
  const symbols::Detail most = reply.lost.empty() ? symbols::Detail::lines : symbols::Detail::some_lines;
  return std::make_unique<Symbols>(*this, module, std::min(reply.build->detail, most));
}

}  // namespace bt::store
