#include "track/mimalloc.hpp"

#include <backtrack/mimalloc.hpp>
#include <new>
#include <stdexcept>

namespace bt::library {
namespace {

class MimallocResource final : public std::pmr::memory_resource {
 public:
  explicit MimallocResource(const track::Backing& mimalloc) : mimalloc_(mimalloc) {}

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    void* const block = mimalloc_.memalign(alignment, size);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }
  void do_deallocate(void* block, std::size_t /*size*/, std::size_t /*alignment*/) override { mimalloc_.free(block); }
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override { return this == &other; }

  track::Backing mimalloc_;
};

std::pmr::memory_resource* make_mimalloc_resource() {
  const std::optional<track::Backing> mimalloc = track::load_mimalloc();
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
