#include "track/tracker.hpp"
#include "heap/settings.hpp"

#include <doctest/doctest.h>

#include <cstring>
#include <functional>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <semaphore>
#include <thread>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): ThreadSanitizer's.
extern "C" [[gnu::weak]] void AnnotateBenignRaceSized(const char* file, int line, const void* memory, std::size_t size,
                                                      const char* reason);

namespace bt::track {
namespace {

#define HERE os::cpu::caller_of(backtrack::detail::own_frame())

using test::room_for_slabs;
using test::system_allocator;

/// What the calling thread was last told.
thread_local std::optional<BadFreeKind> told;
std::atomic<std::size_t> heap_errors = 0;

void note(const Error& error, const Error& /*counted*/) {
  if (const auto* bad = std::get_if<BadFree>(&error.what)) {
    told = bad->kind;
  } else {
    ++heap_errors;
  }
}

std::unique_ptr<Tracker> new_tracker(const heap::Heap::Settings& heap) {
  auto tracker = std::make_unique<Tracker>();
  tracker->start({4, 2, note}, heap);
  return tracker;
}

/// A block as the model knows it. All its bytes hold `fill`.
struct Known {
  std::byte* bytes;
  std::size_t size;
  Allocator allocator;
  std::byte fill;
};

/// Blocks on their way from one thread to another.
struct Exchange {
  std::mutex mutex;
  std::vector<Known> blocks;
};

/// One thread's random calls, each held against a model. It counts what differs, since doctest would be slow.
class Program {
 public:
  Program(Tracker& tracker, Exchange& exchange, unsigned seed, heap::Fill fill)
      : tracker_(tracker), exchange_(exchange), random_(seed), fresh_{fresh_byte(fill)} {}

  std::size_t run(std::size_t steps) {
    constexpr std::array actions{&Program::allocate, &Program::allocate, &Program::allocate, &Program::release,
                                 &Program::resize,   &Program::resize,   &Program::misuse,   &Program::trade};
    for (std::size_t step = 0; step < steps; ++step)
      (this->*(blocks_.empty() ? actions[0] : actions[below(actions.size())]))();
    const std::scoped_lock lock(exchange_.mutex);
    exchange_.blocks.insert(exchange_.blocks.end(), blocks_.begin(), blocks_.end());
    return faults_;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::size_t any_size() { return 1 + below(std::array<std::size_t, 6>{8, 64, 64, 1100, 4200, 40000}[below(6)]); }
  void expect(bool holds) { faults_ += holds ? 0 : 1; }
  void expect_told(std::optional<BadFreeKind> kind) { expect(std::exchange(told, std::nullopt) == kind); }
  void expect_filled(const std::byte* bytes, std::size_t size, std::byte fill) {
    expect(size == 0 || (bytes[0] == fill && std::memcmp(bytes, bytes + 1, size - 1) == 0));
  }

  void keep(void* pointer, std::size_t size, Allocator allocator) {
    const Known block{static_cast<std::byte*>(pointer), size, allocator, static_cast<std::byte>(1 + below(255))};
    std::memset(pointer, static_cast<int>(block.fill), size);
    blocks_.push_back(block);
  }

  Known take_any() {
    std::swap(blocks_[below(blocks_.size())], blocks_.back());
    const Known block = blocks_.back();
    blocks_.pop_back();
    expect_filled(block.bytes, block.size, block.fill);
    expect(tracker_.heap().find_live(os::address_of(block.bytes)).size() == block.size);
    return block;
  }

  static Claim right_claim(const Known& block) {
    return block.allocator == Allocator::new_object ? Claim{Deallocator::delete_object, block.size} : Claim{};
  }

  void allocate() {
    const Allocator allocator =
        std::array{Allocator::malloc, Allocator::calloc, Allocator::memalign, Allocator::new_object}[below(4)];
    const std::size_t alignment = allocator == Allocator::memalign ? std::size_t{16} << below(10) : 16;
    const std::size_t size = any_size();
    void* const pointer = tracker_.allocate(size, {allocator, alignment}, HERE);
    expect(os::address_of(pointer) % alignment == 0);
    expect_filled(static_cast<std::byte*>(pointer), size, allocator == Allocator::calloc ? std::byte{} : fresh_);
    keep(pointer, size, allocator);
  }

  void release() {
    const Known block = take_any();
    tracker_.release(block.bytes, right_claim(block), HERE);
    expect_told(std::nullopt);
  }

  void resize() {
    const Known block = take_any();
    const std::size_t size = below(2) == 0 ? any_size() : block.size + below(9);
    auto* const moved = static_cast<std::byte*>(tracker_.resize(block.bytes, size, Allocator::realloc, HERE));
    expect_told(block.allocator == Allocator::new_object ? std::optional(BadFreeKind::mismatched_family)
                                                         : std::nullopt);
    expect_filled(moved, std::min(size, block.size), block.fill);
    if (size > block.size) expect_filled(moved + block.size, size - block.size, fresh_);
    keep(moved, size, Allocator::realloc);
  }

  void misuse() {
    const Known block = take_any();
    tracker_.release(&faults_, {}, HERE);
    expect_told(BadFreeKind::unknown_pointer);
    if (block.size > 1) {
      expect(tracker_.resize(block.bytes + 1 + below(block.size - 1), 5, Allocator::realloc, HERE) == nullptr);
      expect_told(BadFreeKind::interior_pointer);
    }
    tracker_.release(block.bytes, {right_claim(block).deallocator, block.size + 1}, HERE);
    expect_told(BadFreeKind::mismatched_size);
    if (!traded_) {  // Otherwise another thread may have its address by now.
      tracker_.release(block.bytes, {}, HERE);
      expect_told(BadFreeKind::double_free);
    }
  }

  void trade() {
    if (__libc_single_threaded != 0 || below(4) != 0) return;
    const std::scoped_lock lock(exchange_.mutex);
    blocks_.swap(exchange_.blocks);
    traded_ = true;
  }

  Tracker& tracker_;
  Exchange& exchange_;
  std::mt19937_64 random_;
  std::byte fresh_;
  std::vector<Known> blocks_;
  std::size_t faults_ = 0;
  bool traded_ = false;
};

void check_against_model(unsigned thread_count, const heap::Heap::Settings& settings) {
  const auto tracker = new_tracker(settings);
  Exchange exchange;
  std::atomic<std::size_t> faults = 0;
  const auto run = [&](unsigned seed) {
    faults += Program(*tracker, exchange, seed, settings.checks.fill).run(20000 / thread_count);
  };
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed < thread_count; ++seed) threads.emplace_back(run, seed);
  run(0);
  threads.clear();
  CHECK(faults == 0);

  tracker->check_heap(heap::Since::start);
  tracker->errors().for_each(0, [](const Error& error) { heap_errors += error.what.index(); });
  CHECK(heap_errors == 0);

  std::map<Address, std::size_t> listed;
  std::map<Address, std::size_t> expected;
  tracker->heap().for_each_live([&](const heap::Block& block) { listed[block.address()] = block.size(); });
  for (const Known& block : exchange.blocks) {
    expected[os::address_of(block.bytes)] = block.size;
    tracker->release(block.bytes, {}, HERE);
  }
  CHECK((listed == expected));
}

}  // namespace

TEST_CASE("allocating, resizing and freeing agree with a model, on one thread and on several") {
  for (const unsigned thread_count : {1U, 4U}) {
    for (const os::Range room : {os::Range{}, room_for_slabs()})
      check_against_model(thread_count, {system_allocator, 256 << 10, room});
    // Junk, and some blocks with guard pages.
    const os::Range room = room_for_slabs();
    const Address middle = room.begin + room.size() / 2;
    check_against_model(
        thread_count,
        {system_allocator, 256 << 10, {room.begin, middle}, {middle, room.end}, 1 << 20, {heap::Fill::junk}});
  }
}

TEST_CASE("of threads that free one block at once, exactly one succeeds") {
  const auto tracker = new_tracker({system_allocator, 64 << 20, room_for_slabs()});
  std::vector<void*> blocks(5000);
  for (void*& block : blocks) block = tracker->allocate(40, Allocator::malloc, HERE);
  // A block is poisoned before its entry says freed, so two frees of it may write the same bytes there at once. That is
  // the race which is staged here. The entries lie elsewhere, and stay under watch.
  if (AnnotateBenignRaceSized != nullptr) {
    const auto [first, last] = std::ranges::minmax(blocks);
    AnnotateBenignRaceSized(__FILE__, __LINE__, first, os::address_of(last) + 40 - os::address_of(first), "poison");
  }
  std::atomic<std::size_t> succeeded = 0;
  std::latch start(3);
  const auto free_all = [&] {
    start.arrive_and_wait();
    for (void* block : blocks) {
      tracker->release(block, {}, HERE);
      if (!std::exchange(told, std::nullopt)) ++succeeded;
    }
  };
  {
    const std::array threads{std::jthread(free_all), std::jthread(free_all), std::jthread(free_all)};
  }
  CHECK(succeeded == blocks.size());
}

TEST_CASE("a realloc that has given its address away leaves the next block there alone") {
  // One address serves both blocks. The first realloc returns only once the second, which will fail, has begun.
  alignas(16) static std::array<std::array<std::byte, 16384>, 2> memory;
  static std::binary_semaphore given_away{0};
  static std::binary_semaphore second_begun{0};
  static std::binary_semaphore first_over{0};
  const auto tracker = new_tracker({{.malloc = [](std::size_t /*size*/) -> void* { return memory[0].data(); },
                                     .realloc = [](void* /*block*/, std::size_t size) -> void* {
                                       const bool is_first = size < sizeof memory;
                                       (is_first ? given_away : second_begun).release();
                                       (is_first ? second_begun : first_over).acquire();
                                       return is_first ? memory[1].data() : nullptr;
                                     },
                                     .free = [](void* /*block*/) {}}});
  const auto allocate_and_resize = [&](std::size_t size) {
    tracker->resize(tracker->allocate(8000, Allocator::malloc, HERE), size, Allocator::realloc, HERE);
  };
  std::jthread second([&] {
    given_away.acquire();
    allocate_and_resize(1 << 20);
  });
  allocate_and_resize(9000);
  first_over.release();
  second.join();
  CHECK((tracker->heap().find_live(os::address_of(memory[0].data())).state() == heap::State::live));
}

}  // namespace bt::track
