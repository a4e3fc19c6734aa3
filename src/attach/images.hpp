// Another process's executable and libraries. They are read from its memory, since their files may lie in another mount
// namespace, or may have been replaced by an upgrade.
#pragma once

#include <elfutils/libdwfl.h>

#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "attach/remote_memory.hpp"

namespace bt::attach {

/// Whose code it is, as far as calling dlopen from it goes.
enum class Role : std::uint8_t { program, libc, loader, allocator, runtime };

struct Symbol {
  Address address = 0;
  std::uint64_t value = 0;
  std::size_t size = 0;
};

struct Image {
  Role role = Role::program;
  Address bias = 0;
  Address entry = 0;  ///< As in its header.
  os::Range extent;
  os::Range padding;  ///< From the end of its code to the end of that page.

  /// One that it defines and exports.
  std::optional<Symbol> find(std::string_view name) const;

  Dwfl_Module* module = nullptr;
  std::unique_ptr<char, void (*)(void*)> file{nullptr, std::free};  ///< With holes where it is not needed.
  std::size_t file_size = 0;
};

class Images {
 public:
  explicit Images(const RemoteMemory& memory);

  /// Reads the loader, and those that stand before the C library in its list. False if the loader has yet to get that
  /// far. Throws Refusal.
  bool read_first_images();
  // These need that.
  const Image& program() const { return *program_; }
  const Image& libc() const { return *libc_; }
  const Image& loader() const { return *loader_; }
  Address loader_locks() const { return loader_locks_; }
  /// Ours, if an earlier attach has left it there.
  const Image* runtime() const { return runtime_; }

  /// Nothing if the address has not been looked into. Code that lies in no image is the program's.
  std::optional<Role> role_at(Address code) const;
  /// False if there is no code there.
  bool look_into(Address code);

  /// It has their unwind tables.
  Dwfl* session() const { return session_.get(); }

 private:
  Image* find_or_read(Address address);
  Image* read(Address start);
  void find_loader_locks();

  const RemoteMemory& memory_;
  os::Mappings mappings_;
  std::list<Image> images_;
  std::vector<os::Range> generated_code_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Image* program_ = nullptr;
  Image* libc_ = nullptr;
  Image* loader_ = nullptr;
  Image* runtime_ = nullptr;
  Address loader_locks_ = 0;
};

}  // namespace bt::attach
