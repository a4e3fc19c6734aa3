// Looks symbols up in the loaded images' own tables. dlsym would do, but that it takes the loader's lock, may call
// malloc, and wipes out the error that the program was about to ask dlerror for.
#pragma once

#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "os/glibc/loader.hpp"

namespace bt::os::glibc {

/// strcmp, but that a sanitizer which is starting up calls us, and is not ready for us to call its own.
bool same_name(const char* left, const char* right);

/// The dynamic symbols of one image.
class Exports {
 public:
  explicit Exports(const link_map& image);

  /// The default version of `name`, if this image defines it.
  const Elf64_Sym* find(const char* name) const;
  bool imports(std::string_view name) const;
  /// Those of data, and those of calls.
  const std::array<std::span<const Elf64_Rela>, 2>& relocations() const { return relocations_; }
  /// Binds the image's own calls of a function that it defines, which the loader would otherwise do at the first call.
  void bind_own_calls(const Elf64_Sym& symbol, void* address) const;

 private:
  bool defines(std::uint32_t index, const char* name) const;

  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const Elf64_Half* versions_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* sysv_hash_ = nullptr;
  std::array<std::span<const Elf64_Rela>, 2> relocations_;
  bool is_bound_ = false;
  Address bias_;
};

struct Definition {
  const link_map* image = nullptr;
  const Elf64_Sym* symbol = nullptr;

  explicit operator bool() const { return symbol != nullptr; }
  /// Null if there is none.
  void* address() const;
  template <class Pointer>
  Pointer as() const {
    return reinterpret_cast<Pointer>(address());
  }

  /// Makes every later lookup that ends at this symbol yield `target`, or pass it over if that is null. The loader
  /// reads the table in memory at each lookup (2.36 to 2.43). False if the table cannot be written. One thread at a
  /// time.
  bool redirect_to(const void* target) const { return rewrite(target, STT_FUNC); }
  /// The same, with each lookup calling `resolver` for its result.
  bool resolve_by(void* (*resolver)()) const { return rewrite(reinterpret_cast<void*>(resolver), STT_GNU_IFUNC); }

 private:
  bool rewrite(const void* target, unsigned type) const;
};

/// A definition whose symbol is going to be changed, and what that was.
struct Displaced {
  const char* name;
  Definition definition;
  Elf64_Sym symbol;

  Definition original() const { return {definition.image, &symbol}; }
};

/// `next_definition` goes on to give the original. Null if there is no room. One thread at a time.
Displaced* displace(const char* name, const Definition& definition);

// Like the functions of loader.hpp, these take no lock.
/// The first from `image` on, in the loader's order.
Definition find_definition(const char* name, const link_map* image = first_image());
/// The one that the program would use without us.
Definition next_definition(const char* name);

/// The same with the loader's lock held, for a library that a plugin may have brought in late.
Definition next_definition_under_lock(const char* name);

/// A function of the C library that we stand in front of, looked up when it is first needed.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    if (address_ == nullptr) address_ = next_definition(name_).as<Function*>();
    return address_;
  }

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Function*> address_ = nullptr;
};

}  // namespace bt::os::glibc
