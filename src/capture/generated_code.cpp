#include "capture/generated_code.hpp"

#include <cstdint>

#include "capture/eh_frame.hpp"
#include "capture/stack_memory.hpp"

namespace bt::capture {
namespace {

/// The start of a CIE or FDE.
struct EntryHead {
  Address end = 0;
  Address common = 0;  ///< An FDE's CIE. Zero for a CIE.
};

/// Nothing at the end of a table. The program may have unmapped one that it never deregistered.
std::optional<EntryHead> read_head(Address entry, StackMemory& memory) {
  constexpr std::size_t field = sizeof(std::uint32_t);
  constexpr std::uint32_t longest = 1 << 24;
  if (!memory.can_read({entry, entry + field})) return std::nullopt;
  std::uint32_t length = 0;
  std::memcpy(&length, os::pointer_to(entry), field);
  if (length < field || length > longest || !memory.can_read({entry, entry + field + length})) return std::nullopt;
  std::uint32_t distance = 0;
  std::memcpy(&distance, os::pointer_to(entry + field), field);
  return EntryHead{entry + field + length, distance == 0 ? 0 : entry + field - distance};
}

std::optional<RegisteredEntry> registered_entry(Address description, StackMemory& memory) {
  const std::optional<EntryHead> head = read_head(description, memory);
  const std::optional<EntryHead> common = head && head->common != 0 ? read_head(head->common, memory) : std::nullopt;
  if (!common) return std::nullopt;
  const auto extent = [](Address begin, Address end) {
    return Elf64_Phdr{.p_type = PT_LOAD, .p_flags = PF_R, .p_vaddr = begin, .p_memsz = end - begin};
  };
  return RegisteredEntry{description, {extent(description, head->end), extent(head->common, common->end)}};
}

}  // namespace

/// Calls `visit` with the bucket of each page of each function, the function's FDE, and its code.
void GeneratedCode::for_each_bucket(Address table, auto&& visit) {
  constexpr std::size_t largest_function = bucket_count << page_bits;
  StackMemory memory;
  Address at = table;
  while (const std::optional<EntryHead> head = read_head(at, memory)) {
    const std::optional<RegisteredEntry> entry = registered_entry(at, memory);
    const Range code = entry ? described_code(entry->image(), at) : Range{};
    if (code.begin != 0 && !code.empty() && code.size() < largest_function) {
      for (Address page = code.begin >> page_bits; page <= (code.end - 1) >> page_bits; ++page) {
        visit(buckets_.load()[page % bucket_count], at, code);
      }
    }
    if (at == table && head->common != 0) return;
    at = head->end;
  }
}

void GeneratedCode::add(Address table) {
  const os::Lock lock(mutex_);
  if (buckets_ == nullptr) buckets_ = arena_.make<Bucket>(bucket_count, os::Arena::Use::sparse);
  if (buckets_ == nullptr) return;
  for_each_bucket(table, [&](Bucket& bucket, Address description, Range code) {
    Link* unused = nullptr;
    for (Link* link = bucket; link != nullptr; link = link->next) {
      // Code that is written over other code replaces it, and libgcc's functions register through one another.
      if (link->begin < code.end && code.begin < link->end) link->description = 0;
      if (link->description == 0) unused = link;
    }
    if (unused == nullptr) {
      unused = arena_.make<Link>(1, os::Arena::Use::sparse);
      if (unused == nullptr) return;
      unused->next = bucket;
      bucket = unused;
    }
    unused->begin = code.begin;
    unused->end = code.end;
    unused->description = description;
  });
}

void GeneratedCode::remove(Address table) {
  if (buckets_ == nullptr) return;
  const os::Lock lock(mutex_);
  for_each_bucket(table, [](Bucket& bucket, Address description, Range /*code*/) {
    for (Link* link = bucket; link != nullptr; link = link->next) {
      if (link->description == description) link->description = 0;
    }
  });
}

/// A link that is being reused may give another function's FDE. That is harmless: an FDE says what code it is for.
std::optional<RegisteredEntry> GeneratedCode::find(Address instruction) const {
  const Bucket* buckets = buckets_;
  if (buckets == nullptr) return std::nullopt;
  for (const Link* link = buckets[(instruction >> page_bits) % bucket_count]; link != nullptr; link = link->next) {
    const Address description = link->description;
    if (description == 0 || instruction < link->begin || instruction >= link->end) continue;
    StackMemory memory;
    return registered_entry(description, memory);
  }
  return std::nullopt;
}

}  // namespace bt::capture
