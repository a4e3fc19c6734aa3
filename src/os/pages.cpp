#include "os/pages.hpp"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstring>

#include "os/page_size.hpp"
#include "os/system_call.hpp"

namespace bt::os {
namespace {

constinit std::array<OwnMapping, 4096> mapping_slots{};
constinit std::atomic<std::size_t> slots_in_use = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t refused = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool keeping_mapped = false;

bool enlist(Range range) {
  for (std::size_t i = 0; i < mapping_slots.size(); ++i) {
    Address vacant = 0;
    if (mapping_slots[i].begin != 0 || !mapping_slots[i].begin.compare_exchange_strong(vacant, range.begin)) continue;
    mapping_slots[i].end = range.end;
    for (std::size_t used = slots_in_use; used <= i && !slots_in_use.compare_exchange_weak(used, i + 1);) {
    }
    return true;
  }
  return false;
}

void unmap(OwnMapping& slot) {
  const Range range{slot.begin, slot.end.exchange(0)};
  slot.begin = 0;
  call(SYS_munmap, range.begin, range.size());
}

/// The pool is cut into cells, with a bit for each. A piece is a run of cells within one word of bits.
constexpr std::size_t cell_size = 512;
constexpr std::size_t largest_piece = 32 * cell_size;
constexpr std::size_t pool_words = 4;
alignas(cpu::cache_line_size) constinit std::array<std::byte, pool_words * 64 * cell_size> pool{};
constinit std::array<std::atomic<std::uint64_t>, pool_words> cells_taken{};

std::uint64_t run_of_cells(std::size_t size) { return (std::uint64_t{1} << align_up(size, cell_size) / cell_size) - 1; }

void* take_from_pool(std::size_t size) {
  const std::uint64_t run = run_of_cells(size);
  const auto last_start = static_cast<std::size_t>(std::countl_zero(run));
  for (std::size_t word = 0; word < pool_words; ++word) {
    std::uint64_t taken = cells_taken[word];
    for (std::size_t cell = 0; cell <= last_start; ++cell) {
      if ((taken & run << cell) == 0 && cells_taken[word].compare_exchange_strong(taken, taken | run << cell)) {
        return std::memset(&pool[(word * 64 + cell) * cell_size], 0, size);
      }
    }
  }
  return nullptr;
}

}  // namespace

void* map_pages(std::size_t size) {
  size = align_up(size, page_size());
  const long result =
      call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (result > 0) {
    const auto begin = static_cast<Address>(result);
    if (enlist({begin, begin + size})) return pointer_to(begin);
    call(SYS_munmap, begin, size);
  }
  ++refused;
  return nullptr;
}

void prefer_huge_pages(void* pages, std::size_t size) { call(SYS_madvise, pages, size, MADV_HUGEPAGE); }

void unmap_pages(void* pages) {
  for (OwnMapping& slot : std::span(mapping_slots).first(slots_in_use)) {
    if (slot.begin != address_of(pages)) continue;
    slot.unwanted = keeping_mapped;
    if (!keeping_mapped) unmap(slot);
    return;
  }
}

KeepMapped::KeepMapped() { keeping_mapped = true; }

KeepMapped::~KeepMapped() {
  keeping_mapped = false;
  for (OwnMapping& slot : std::span(mapping_slots).first(slots_in_use)) {
    if (slot.unwanted.exchange(false)) unmap(slot);
  }
}

void* allocate(std::size_t size) {
  void* piece = size <= largest_piece ? take_from_pool(size) : nullptr;
  return piece != nullptr ? piece : map_pages(size);
}

void deallocate(void* memory, std::size_t size) {
  if (Range::of(pool.data(), pool.size()).contains(address_of(memory))) {
    const std::size_t cell = (address_of(memory) - address_of(pool.data())) / cell_size;
    cells_taken[cell / 64] &= ~(run_of_cells(size) << cell % 64);
  } else if (memory != nullptr) {
    unmap_pages(memory);
  }
}

std::size_t refusals() { return refused; }

std::span<const OwnMapping> own_mappings() { return std::span(mapping_slots).first(slots_in_use); }

}  // namespace bt::os
