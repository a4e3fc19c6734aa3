#include "track/snapshot_builder.hpp"

namespace bt::track {

using snapshot::Borrowed;
using snapshot::Section;

snapshot::Place SnapshotBuilder::place_of(os::Address address, const capture::Module* module) {
  if (module == nullptr) return {.offset = address};
  const snapshot::ModuleIndex* known = modules_.find(os::address_of(module));
  const auto index = known != nullptr ? *known : static_cast<snapshot::ModuleIndex>(modules_.size());
  if (known == nullptr) {
    modules_.insert(os::address_of(module), index);
    writer_.add(Section::module, snapshot::BasicModule<Borrowed>{module->path, module->build_id});
  }
  return {index, address - module->bias};
}

snapshot::StackIndex SnapshotBuilder::add_stack_or_blank(capture::StackId id) {
  if (const snapshot::StackIndex* known = stacks_.find(static_cast<std::uint64_t>(id))) return *known;
  const capture::Stack* stack = id == capture::StackId::none ? nullptr : &recorder_.stacks()[id];
  frames_.clear();
  for (const capture::Slot frame : stack != nullptr ? stack->frames() : std::span<const capture::Slot>{}) {
    if (own_code_.contains(frame.value())) continue;
    frames_.push_back(place_of(frame.value(), recorder_.modules().find(frame.value() - 1, id)));
  }
  writer_.add(Section::stack, stack != nullptr
                                  ? snapshot::BasicStack<Borrowed>{frames_, stack->truncated, sampling_of(stack->tag)}
                                  : snapshot::BasicStack<Borrowed>{.truncated = true});
  const auto index = static_cast<snapshot::StackIndex>(stacks_.size());
  stacks_.insert(static_cast<std::uint64_t>(id), index);
  return index;
}

std::optional<snapshot::StackIndex> SnapshotBuilder::add_stack(capture::StackId id) {
  return id == capture::StackId::none ? std::nullopt : std::optional(add_stack_or_blank(id));
}

void SnapshotBuilder::add_root(snapshot::RootKind kind, os::Address address, std::string_view name) {
  const capture::Module* module = address != 0 ? recorder_.module_at(address) : nullptr;
  writer_.add(Section::root, snapshot::BasicRoot<Borrowed>{kind, place_of(address, module), name});
}

void SnapshotBuilder::add_group(snapshot::Group group, SiteId site) {
  group.stack = add_stack_or_blank(sites_[site].stack);
  group.allocator = sites_[site].method.allocator();
  group.alignment = sites_[site].method.alignment();
  group.resized = sites_[site].method.resizes();
  writer_.add(Section::group, group);
}

void SnapshotBuilder::add_error(const Error& error, bool aborted) {
  if (const auto* bad = std::get_if<BadFree>(&error.what)) add_bad_free(*bad, error, aborted);
  if (const auto* slip = std::get_if<HeapError>(&error.what)) add_heap_error(*slip, error, aborted);
}

void SnapshotBuilder::add_bad_free(const BadFree& bad, const Error& error, bool aborted) {
  snapshot::BasicBadFree<Borrowed> record{.serial = error.serial,
                                          .kind = bad.kind,
                                          .count = error.count,
                                          .address = error.address,
                                          .deallocator = bad.claim.deallocator,
                                          .claimed_size = bad.claim.size,
                                          .claimed_alignment = bad.claim.alignment,
                                          .aborted = aborted,
                                          .thread_id = static_cast<std::uint32_t>(error.thread_id),
                                          .thread_name = error.thread_name.data(),
                                          .stack = add_stack_or_blank(error.stack),
                                          .freed = add_stack(error.freed_by)};
  if (error.site != SiteId::none) {
    const Site& site = sites_[error.site];
    record.block_address = error.block.begin;
    record.size = error.block.size();
    record.alignment = site.method.alignment();
    record.allocator = site.method.allocator();
    record.allocated = add_stack(site.stack);
  }
  writer_.add(Section::bad_free, record);
}

void SnapshotBuilder::add_heap_error(const HeapError& slip, const Error& error, bool aborted) {
  const Site& site = sites_[error.site];
  writer_.add(Section::heap_error,
              snapshot::BasicHeapError<Borrowed>{.serial = error.serial,
                                                 .kind = slip.kind,
                                                 .access = slip.access,
                                                 .count = error.count,
                                                 .address = error.address,
                                                 .exact = slip.exact,
                                                 .guarded = slip.guarded,
                                                 .aborted = aborted,
                                                 .thread_id = static_cast<std::uint32_t>(error.thread_id),
                                                 .thread_name = error.thread_name.data(),
                                                 .stack = add_stack(error.stack),
                                                 .block_address = error.block.begin,
                                                 .size = error.block.size(),
                                                 .allocator = site.method.allocator(),
                                                 .allocated = add_stack_or_blank(site.stack),
                                                 .freed = add_stack(error.freed_by)});
}

void SnapshotBuilder::add_resource(snapshot::ResourceKind kind, std::uint64_t bytes, std::string_view what,
                                   SiteId site) {
  const snapshot::StackIndex stack =
      add_stack_or_blank(site != SiteId::none ? sites_[site].stack : capture::StackId::none);
  writer_.add(Section::resource, snapshot::BasicResource<Borrowed>{kind, bytes, what, stack});
}

void SnapshotBuilder::add_profile(const Profile::Summary& profile) {
  writer_.add(Section::timeline,
              snapshot::BasicTimeline<Borrowed>{profile.timeline.interval(), profile.timeline.sizes()});
  for (std::uint32_t id = 1; id < profile.tallies.size(); ++id) {
    if (profile.tallies[id].allocated.blocks == 0) continue;
    const Site& site = sites_[SiteId{id}];
    writer_.add(Section::profiled_site,
                snapshot::ProfiledSite{add_stack_or_blank(site.stack), site.method.allocator(), profile.tallies[id]});
  }
}

void SnapshotBuilder::add_note(std::string_view kind, std::string_view text) {
  writer_.add(Section::note, snapshot::BasicNote<Borrowed>{kind, text});
}

std::optional<std::string_view> SnapshotBuilder::finish(const ProcessRecord& process) {
  writer_.add(Section::process, process);
  if (os::refusals() != refusals_before_) return std::nullopt;
  writer_.finish();
  return std::string_view(bytes_.data(), bytes_.size());
}

}  // namespace bt::track
