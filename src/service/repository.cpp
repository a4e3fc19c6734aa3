#include "service/repository.hpp"

#include "service/log.hpp"
#include "symbols/swift.hpp"

namespace bt::service {

Repository::Repository(const Config& config) {
  if (config.disk) disk_.emplace(*config.disk);
  if (config.redis) redis_.emplace(*config.redis, config.cache_bytes);
  if (disk_ && redis_) refiller_.emplace(*redis_);
}

std::vector<store::Reply> Repository::look_up(std::span<const symbols::Query> queries) {
  std::vector<store::Reply> replies;
  if (redis_) replies = redis_->look_up(queries);
  if (!redis_) std::ranges::transform(queries, std::back_inserter(replies), store::Reply::nothing_for);

  for (std::size_t number = 0; disk_ && number < queries.size(); ++number) {
    store::Reply& reply = replies[number];
    if (reply.build && reply.build->detail == symbols::Detail::lines && reply.lost.empty()) continue;
    try {
      improve_from_disk(queries[number], reply);
    } catch (const symbols::Error& error) {
      if (reply.warning.empty()) reply.warning = error.what();
    }
  }
  const auto lacks_demangler = [](const store::Reply& reply) { return symbols::lacks_demangler(reply.code); };
  if (!advised_ && std::ranges::any_of(replies, lacks_demangler) && !advised_.exchange(true)) {
    log_line("backtrack: " + std::string(symbols::swift_advice));
  }
  return replies;
}

std::vector<store::Reply> Repository::look_up_all(std::span<const symbols::Query> queries) {
  std::vector<store::Reply> replies = look_up(queries);
  const auto unasked = std::ranges::find(replies, true, &store::Reply::unreachable);
  if (!disk_ && unasked != replies.end()) throw net::Unavailable(unasked->warning);
  return replies;
}

void Repository::improve_from_disk(const symbols::Query& query, store::Reply& reply) {
  SharedIndex index = disk_->index_of(query.module.build_id);
  if (!index || (reply.build && reply.lost.empty() && reply.build->detail >= index->build().detail)) return;

  store::Reply better;
  try {
    better = store::Reply::from_index(query, *index);
  } catch (const symbols::index::Damaged&) {
    index = disk_->remake_index(query.module.build_id);
    if (!index) return;
    better = store::Reply::from_index(query, *index);
  }
  if (refiller_ && !reply.unreachable) refiller_->request(index, reply.lost);
  reply = std::move(better);
}

std::vector<store::Added> Repository::keep(const Upload& upload, const std::string& name) {
  std::vector<store::Added> added = disk_->keep(upload, name);
  for (const store::Added& one : added) {
    try {
      if (const SharedIndex index = redis_ ? disk_->index_of(one.entry.build.id) : nullptr) redis_->put(*index);
    } catch (const net::Unavailable& error) {
      log_line("backtrack: build " + one.entry.build.id + " is kept, but is not yet in Redis: " + error.what());
    }
  }
  return added;
}

std::vector<store::Entry> Repository::list() {
  std::map<std::string, store::Entry> by_id;
  try {
    if (redis_) {
      for (store::Entry& entry : redis_->list()) by_id[entry.build.id] = entry;
    }
  } catch (const net::Unavailable&) {
    if (!disk_) throw;
  }
  for (const std::string& id : disk_ ? disk_->ids() : std::set<std::string>()) {
    const std::optional<store::Entry> entry = disk_->describe(id);
    if (entry && (!by_id.contains(id) || by_id[id].build.detail <= entry->build.detail)) by_id[id] = *entry;
  }
  std::vector<store::Entry> entries;
  entries.reserve(by_id.size());
  for (auto& [id, entry] : by_id) entries.push_back(std::move(entry));
  return entries;
}

bool Repository::remove(const std::string& build_id) {
  // The disk store first, or a miss would put the build back.
  const bool from_disk = disk_ && disk_->remove(build_id);
  return (redis_ && redis_->remove(build_id)) || from_disk;
}

}  // namespace bt::service
