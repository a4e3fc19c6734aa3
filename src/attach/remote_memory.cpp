#include "attach/remote_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "attach/refusal.hpp"

namespace bt::attach {

RemoteMemory::RemoteMemory(pid_t thread)
    : memory_(::open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDWR | O_CLOEXEC)),
      maps_(::open(fmt::format("/proc/{}/maps", thread).c_str(), O_RDONLY | O_CLOEXEC)) {
  if (memory_ && maps_) return;
  if (errno == EACCES || errno == EPERM) throw explain_denial(Standing::of(thread));
  posix::throw_errno("cannot open its memory");
}

std::vector<RemoteMapping> RemoteMemory::mappings() const {
  std::string text;
  if (::lseek(maps_.get(), 0, SEEK_SET) != 0 || !posix::read_all(maps_.get(), text)) return {};
  std::vector<RemoteMapping> mappings;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    RemoteMapping& mapping = mappings.emplace_back();
    std::istringstream fields(line);
    char dash = 0;
    std::string permissions;
    std::string device;
    std::string inode;
    fields >> std::hex >> mapping.range.begin >> dash >> mapping.range.end >> permissions >> mapping.offset >> device >>
        inode;
    std::getline(fields >> std::ws, mapping.name);
    mapping.is_executable = permissions.find('x') != std::string::npos;
  }
  return mappings;
}

bool RemoteMemory::read(Address address, std::span<std::byte> bytes) const {
  return ::pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
}

bool RemoteMemory::write(Address address, std::span<const std::byte> bytes) const {
  return ::pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
}

}  // namespace bt::attach
