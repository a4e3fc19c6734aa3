#include "heap/wrapped/mimalloc.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "os/cpu.hpp"
#include "os/hash_map.hpp"

namespace bt::heap {
namespace {

using os::Address;

/// mimalloc takes no care over fork: a child can spin for ever on a count that another thread had raised. So a fork
/// waits until no thread is inside it. The threads inside are counted apart, to keep them off each other's cache lines.
class MimallocCall {
 public:
  MimallocCall() : inside_(counts[os::mix(os::cpu::thread_pointer()) >> 58].value) {
    for (++inside_; forking != 0 && forking != os::cpu::thread_pointer(); ++inside_) {
      --inside_;
      sched_yield();
    }
  }
  MimallocCall(const MimallocCall&) = delete;
  ~MimallocCall() { --inside_; }

  static void before_fork() {
    for (Address nobody = 0; !forking.compare_exchange_weak(nobody, os::cpu::thread_pointer()); nobody = 0)
      sched_yield();
    for (const Count& count : counts) {
      while (count.value != 0) sched_yield();
    }
  }
  static void in_parent() { forking = 0; }
  static void in_child() {
    for (Count& count : counts) count.value = 0;
    forking = 0;
  }

 private:
  struct alignas(os::cpu::cache_line_size) Count {
    std::atomic<int> value;
  };
  static inline constinit std::array<Count, 64> counts{};
  static inline constinit std::atomic<Address> forking = 0;

  std::atomic<int>& inside_;
};

constinit Backing mimalloc;

void* checked(void* block) {
  if (block == nullptr) errno = ENOMEM;
  return block;
}

void release_to_mimalloc(void* block) {
  const int saved_errno = errno;
  const MimallocCall call;
  mimalloc.free(block);
  errno = saved_errno;
}

int allocate_aligned_from_mimalloc(void** block, std::size_t alignment, std::size_t size) {
  if (alignment >> os::cpu::address_bits != 0) return ENOMEM;
  const MimallocCall call;
  return mimalloc.posix_memalign(block, std::max(alignment, alignof(std::max_align_t)), size);
}

template <class Function>
void bind(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
}

void open_mimalloc() {
  void* library = nullptr;
  for (const char* name : {"libmimalloc.so.3", "libmimalloc.so.2"}) {
    if (library == nullptr) library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  }
  if (library == nullptr) return;
  bind(mimalloc.malloc, library, "mi_malloc");
  bind(mimalloc.calloc, library, "mi_calloc");
  bind(mimalloc.realloc, library, "mi_realloc");
  bind(mimalloc.posix_memalign, library, "mi_posix_memalign");
  bind(mimalloc.free, library, "mi_free");
  bind(mimalloc.usable_size, library, "mi_usable_size");
  pthread_atfork(MimallocCall::before_fork, MimallocCall::in_parent, MimallocCall::in_child);
}

}  // namespace

std::optional<Backing> load_mimalloc() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_mimalloc);
  if (mimalloc.malloc == nullptr) return std::nullopt;
  return Backing{
      .malloc =
          [](std::size_t size) {
            const MimallocCall call;
            return checked(mimalloc.malloc(size));
          },
      .calloc =
          [](std::size_t count, std::size_t size) {
            const MimallocCall call;
            return checked(mimalloc.calloc(count, size));
          },
      .realloc = [](void* block, std::size_t size) -> void* {
        if (block != nullptr && size == 0) {
          release_to_mimalloc(block);
          return nullptr;
        }
        const MimallocCall call;
        return checked(mimalloc.realloc(block, size));
      },
      .posix_memalign = allocate_aligned_from_mimalloc,
      .free = release_to_mimalloc,
      .usable_size = mimalloc.usable_size,
  };
}

}  // namespace bt::heap
