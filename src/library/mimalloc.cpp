#include "heap/wrapped/mimalloc.hpp"

#include <backtrack/mimalloc.hpp>
#include <new>
#include <stdexcept>

namespace bt::library {
namespace {

class MimallocResource final : public std::pmr::memory_resource {
 public:
  explicit MimallocResource(const heap::Backing& mimalloc) : mimalloc_(mimalloc) {}

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    void* block = nullptr;
    if (mimalloc_.posix_memalign(&block, alignment, size) != 0) throw std::bad_alloc();
    return block;
  }
  void do_deallocate(void* block, std::size_t /*size*/, std::size_t /*alignment*/) override { mimalloc_.free(block); }
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override { return this == &other; }

  heap::Backing mimalloc_;
};

std::pmr::memory_resource* make_mimalloc_resource() {
  const std::optional<heap::Backing> mimalloc = heap::load_mimalloc();
  if (!mimalloc)
    throw std::runtime_error("backtrack cannot load libmimalloc.so.3 or libmimalloc.so.2: install mimalloc");
  return new MimallocResource(*mimalloc);
}

}  // namespace
}  // namespace bt::library

std::pmr::memory_resource* backtrack::mimalloc_resource() {
  static std::pmr::memory_resource* const resource = bt::library::make_mimalloc_resource();
  return resource;
}
