// Uses both libraries that libbacktrack loads, and then prints who serves what.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <backtrack/backtrack.hpp>
#include <cstdio>
#include <cstring>

struct Unwound {
  ~Unwound() { std::puts("unwound"); }
};

int main() {
  backtrack::TrackingAllocator tracker(backtrack::mimalloc_resource(), std::pmr::new_delete_resource(),
                                       backtrack::Unwinder::precise);
  const std::size_t before = mallinfo2().uordblks;
  void* block = tracker.allocate(100'000);
  std::printf("%s\n", mallinfo2().uordblks - before < 50'000 ? "not from malloc" : "from malloc");
  std::printf("%s\n", tracker.allocations().at(0).trace.size() > 2 ? "traced" : "not traced");
  tracker.deallocate(block, 100'000);

  for (const char* name :
       {"malloc", "free", "_Znwm", "_ZdlPv", "_Unwind_RaiseException", "_Unwind_Resume", "backtrace"}) {
    Dl_info info{};
    dladdr(dlsym(RTLD_DEFAULT, name), &info);
    std::printf("%s %s\n", name, std::strrchr(info.dli_fname, '/') + 1);
  }

  pthread_t thread;
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        const Unwound unwound;
        pthread_exit(nullptr);
      },
      nullptr);
  pthread_join(thread, nullptr);
  try {
    std::printf("%p", operator new(std::size_t{1} << 60));
  } catch (const std::bad_alloc&) {
    std::puts("bad_alloc");
  }
}
