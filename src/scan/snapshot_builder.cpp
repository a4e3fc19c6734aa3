#include "scan/snapshot_builder.hpp"

namespace bt::scan {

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
  const capture::Recorder& recorder = tracker_.recorder();
  const capture::Stack* stack = id == capture::StackId::none ? nullptr : &recorder.stacks()[id];
  frames_.clear();
  for (const capture::Slot frame : stack != nullptr ? stack->frames() : std::span<const capture::Slot>{}) {
    if (own_code_.contains(frame.value())) continue;
    frames_.push_back(place_of(frame.value(), recorder.modules().find(frame.value() - 1, id)));
  }
  writer_.add(Section::stack, snapshot::BasicStack<Borrowed>{frames_, stack == nullptr || stack->truncated});
  const auto index = static_cast<snapshot::StackIndex>(stacks_.size());
  stacks_.insert(static_cast<std::uint64_t>(id), index);
  return index;
}

std::optional<snapshot::StackIndex> SnapshotBuilder::add_stack(capture::StackId id) {
  return id == capture::StackId::none ? std::nullopt : std::optional(add_stack_or_blank(id));
}

void SnapshotBuilder::add_census(const Census& census, bool reachable_listed) {
  writer_.add(Section::totals, snapshot::Totals{census.reachable, reachable_listed});
  const std::span<const Holder> holders = census.forest.holders();
  // The reachable holders come first, so they keep their numbers.
  for (const Holder& holder : holders) {
    if (holder.verdict != snapshot::Verdict::reachable) break;
    const capture::Module* module = holder.address != 0 ? tracker_.recorder().module_at(holder.address) : nullptr;
    writer_.add(Section::root,
                snapshot::BasicRoot<Borrowed>{holder.kind, place_of(holder.address, module), holder.name});
  }
  for (const Forest::Group& group : census.forest.groups()) {
    const track::Site& site = tracker_.sites()[group.site];
    snapshot::Group record{.verdict = holders[group.holder].verdict,
                           .stack = add_stack_or_blank(site.stack),
                           .allocator = site.method.allocator(),
                           .alignment = site.method.alignment(),
                           .amount = group.amount};
    if (group.owner) {
      record.owner = snapshot::GroupIndex{*group.owner};
    } else if (record.verdict == snapshot::Verdict::reachable) {
      record.root = snapshot::RootIndex{group.holder};
    }
    writer_.add(Section::group, record);
  }
}

void SnapshotBuilder::add_bad_free(const track::BadFree& bad, bool aborted) {
  snapshot::BasicBadFree<Borrowed> record{.serial = bad.serial,
                                          .kind = bad.kind,
                                          .count = bad.count,
                                          .address = bad.address,
                                          .deallocator = bad.claim.deallocator,
                                          .claimed_size = bad.claim.size,
                                          .claimed_alignment = bad.claim.alignment,
                                          .aborted = aborted,
                                          .thread_id = static_cast<std::uint32_t>(bad.thread_id),
                                          .thread_name = bad.thread_name.data(),
                                          .stack = add_stack_or_blank(bad.stack),
                                          .freed = add_stack(bad.freed_by)};
  if (bad.site != track::SiteId::none) {
    const track::Site& site = tracker_.sites()[bad.site];
    record.block_address = bad.block.begin;
    record.size = bad.block.size();
    record.alignment = site.method.alignment();
    record.allocator = site.method.allocator();
    record.allocated = add_stack(site.stack);
  }
  writer_.add(Section::bad_free, record);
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

}  // namespace bt::scan
