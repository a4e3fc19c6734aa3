#include "attach/remote_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "attach/refusal.hpp"

namespace bt::attach {

RemoteMemory::RemoteMemory(pid_t thread)
    : memory_(::open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDWR | O_CLOEXEC)),
      maps_(::open(fmt::format("/proc/{}/maps", thread).c_str(), O_RDONLY | O_CLOEXEC)) {
  if (memory_ && maps_) return;
  if (errno == EACCES || errno == EPERM) throw explain_denial(Standing::of(thread));
  posix::throw_errno("cannot open its memory");
}

os::Mappings RemoteMemory::mappings() const {
  std::string text;
  if (::lseek(maps_.get(), 0, SEEK_SET) != 0 || !posix::read_all(maps_.get(), text)) return {};
  return os::Mappings::parse(os::Text{text});
}

bool RemoteMemory::read(Address address, std::span<std::byte> bytes) const {
  return ::pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
}

bool RemoteMemory::write(Address address, std::span<const std::byte> bytes) const {
  return ::pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
}

}  // namespace bt::attach
