#include "os/side_thread.hpp"

#include <sys/resource.h>

#include "os/file.hpp"
#include "os/system_call.hpp"

namespace bt::os {

long call_clone(unsigned long flags, Address stack_top, int (*function)(void*), void* argument) {
  const bool allowed = sandbox_allows(SYS_clone, {flags, stack_top}) && sandbox_allows(SYS_exit, {});
  return allowed ? bt_clone(flags, stack_top, function, argument) : -EPERM;
}

bool has_spare_descriptors() {
  const File first = File::open("/", O_PATH);
  const File other = File::open("/", O_PATH);
  return other.descriptor() != -EMFILE;
}

void close_some_descriptors() {
  // Standard error stays, and so do the high ones that we keep ourselves.
  for (const int descriptor : {0, 1, 3, 4}) call(SYS_close, descriptor);
  rlimit limit{};
  if (has_spare_descriptors() || call(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit) != 0) return;
  limit.rlim_cur = std::min<rlim_t>(2, limit.rlim_max);
  call(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, nullptr);
}

}  // namespace bt::os
