#include "os/glibc/threads.hpp"

#include <doctest/doctest.h>
#include <pthread.h>

#include <thread>

namespace bt::os {

TEST_CASE("a new thread knows where its stack ends to within 4 KiB, whatever the page size, and never too low") {
  glibc::learn_thread_layout();
  const glibc::StackRequest request(nullptr);
  std::thread([&] {
    pthread_attr_t attributes;
    void* bottom = nullptr;
    std::size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    CHECK(request.bottom() - address_of(bottom) <= 4096);
  }).join();
}

}  // namespace bt::os
