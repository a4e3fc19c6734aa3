#include "os/glibc/assumptions.hpp"

#include <gnu/libc-version.h>

#include <atomic>

#include "os/text.hpp"

namespace bt::os::glibc {
namespace {

constinit std::array<std::atomic<bool>, assumptions.size()> failed{};

}  // namespace

bool verify(Assumption assumption, bool holds) {
  if (!holds) failed[static_cast<std::size_t>(assumption)] = true;
  return holds;
}

bool has_failed(Assumption assumption) { return failed[static_cast<std::size_t>(assumption)]; }

std::string_view version() { return gnu_get_libc_version(); }

bool is_at_least(unsigned minor_version) {
  std::string_view rest = version();
  return take_until(rest, ".") != "2" || to_number(take_until(rest, ".")) >= minor_version;
}

}  // namespace bt::os::glibc
