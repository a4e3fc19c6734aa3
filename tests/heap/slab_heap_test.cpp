#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "heap/heap.hpp"
#include "heap/settings.hpp"

namespace bt::heap {
namespace {

constexpr std::size_t quarantine = 256 << 10;
constexpr Label label{SiteId{1}};

std::unique_ptr<Heap> new_heap() {
  auto heap = std::make_unique<Heap>();
  heap->start({test::system_allocator, quarantine, test::room_for_slabs()});
  return heap;
}

Address allocate(Heap& heap, std::size_t size) { return os::address_of(heap.allocate({size}, label)); }
bool release(Heap& heap, Address address) {
  Block block = heap.find_live(address);
  if (!block.try_seize()) return false;
  heap.release_seized(block, capture::StackId{7});
  return true;
}

}  // namespace

TEST_CASE("every size has a slot that is longer, and aligned as asked") {
  std::size_t wrong = 0;
  for (std::size_t alignment = 1; alignment <= largest_slot; alignment *= 2) {
    for (std::size_t size = 0; size < largest_slot; ++size) {
      const std::size_t slot = slot_size_of(size_class_for(size, alignment));
      if (slot <= size || slot % alignment != 0 || slot > size + std::max<std::size_t>(alignment, 256)) ++wrong;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("no address is used again before the quarantine's worth has been freed after it") {
  const auto heap = new_heap();
  std::mt19937 random(1);
  std::vector<os::Range> live(3000);
  std::map<Address, std::size_t> freed_at;
  std::size_t clock = 0;
  std::size_t reused = 0;
  std::size_t too_soon = 0;
  for (int step = 0; step < 100000; ++step) {
    os::Range& block = live[random() % (step % 20000 < 10000 ? live.size() : 5)];
    if (block.begin != 0 && release(*heap, block.begin))
      freed_at[block.begin] = clock += block.size() + quarantine_overhead;
    const std::size_t size = random() % (step % 100 == 0 ? largest_slot : 100);
    const Address address = allocate(*heap, size);
    block = {address, address + size};
    if (const auto freed = freed_at.find(address); freed != freed_at.end())
      ++(clock - freed->second < quarantine ? too_soon : reused);
  }
  CHECK(too_soon == 0);
  CHECK(reused > 50000);
}

TEST_CASE("empty slabs go back to the kernel, and their blocks are still known to be freed") {
  const auto heap = new_heap();
  std::vector<Address> blocks(100000);
  for (Address& block : blocks) block = allocate(*heap, 250);
  CHECK(heap->own_usage().used == blocks.size() * 256);
  CHECK(std::ranges::all_of(blocks, [&](Address block) { return release(*heap, block); }));
  CHECK(heap->own_usage().used == 0);
  CHECK(heap->own_usage().held < (4 << 20));
  CHECK(heap->trim());
  CHECK((heap->find_freed(blocks[500]).freed_by() == capture::StackId{7}));
  CHECK(!heap->find_around(blocks[500] + 8));
}

TEST_CASE("slots that another thread frees come back to the thread that owns them") {
  const auto heap = new_heap();
  std::vector<Address> blocks(10000);
  for (int round = 0; round < 30; ++round) {
    for (Address& block : blocks) block = allocate(*heap, 100);
    const std::jthread consumer([&] {
      for (const Address block : blocks) release(*heap, block);
    });
  }
  CHECK(heap->own_usage().used == 0);
  CHECK(heap->own_usage().held < 3 * blocks.size() * 112);
}

TEST_CASE("the slabs of a thread that has ended are emptied by those who free its blocks") {
  const auto heap = new_heap();
  std::vector<Address> blocks(100000);
  std::jthread([&] {
    for (Address& block : blocks) block = allocate(*heap, 250);
  }).join();
  for (const Address block : blocks) release(*heap, block);
  CHECK(heap->own_usage().held < (4 << 20));
}

TEST_CASE("so are those of a thread that is idle") {
  const auto heap = new_heap();
  std::vector<Address> blocks(100000);
  for (Address& block : blocks) block = allocate(*heap, 250);
  std::jthread([&] {
    for (const Address block : blocks) release(*heap, block);
  }).join();
  CHECK(heap->own_usage().held < (5 << 20));
}

TEST_CASE("all of a recycled block that the program may use is zero") {
  const auto heap = new_heap();
  std::size_t stale = 0;
  for (std::size_t i = 0; i < 100000; ++i) {
    const Address block = allocate(*heap, i % 7 == 0 ? 1030 : i % 90);
    const std::span bytes(os::pointer_to<char>(block), heap->usable_size(block));
    if (std::ranges::count(bytes, 0) != std::ssize(bytes)) ++stale;
    std::memset(bytes.data(), 1, bytes.size());
    release(*heap, block);
  }
  CHECK(stale == 0);
}

TEST_CASE("when the slabs can grow no more, small blocks are wrapped ones") {
  const auto heap = std::make_unique<Heap>();
  const Address begin = test::room_for_slabs().begin;
  heap->start({test::system_allocator, quarantine, {begin, begin + 2 * os::cpu::huge_page_size}});
  std::vector<Address> blocks(3000);
  for (Address& block : blocks) block = allocate(*heap, 1000);
  CHECK(heap->own_usage().held == os::cpu::huge_page_size);
  CHECK(std::ranges::all_of(
      blocks, [&](Address block) { return heap->find_live(block).size() == 1000 && release(*heap, block); }));
}

}  // namespace bt::heap
