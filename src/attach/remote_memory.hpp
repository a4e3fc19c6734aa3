#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "os/mappings.hpp"
#include "os/range.hpp"
#include "posix/descriptor.hpp"

namespace bt::attach {

using os::Address;

/// Another process's address space. After an exec there, nothing can be read or written any more.
class RemoteMemory {
 public:
  /// Throws Refusal.
  explicit RemoteMemory(pid_t thread);

  /// As they are now.
  os::Mappings mappings() const;

  [[nodiscard]] bool read(Address address, std::span<std::byte> bytes) const;
  /// Also to code, while a thread is traced.
  [[nodiscard]] bool write(Address address, std::span<const std::byte> bytes) const;

  template <class T>
  std::optional<T> read(Address address) const {
    T value{};
    return read(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
  }
  template <class T>
  [[nodiscard]] bool write_value(Address address, const T& value) const {
    return write(address, std::as_bytes(std::span(&value, 1)));
  }

 private:
  posix::Descriptor memory_;
  posix::Descriptor maps_;
};

}  // namespace bt::attach
