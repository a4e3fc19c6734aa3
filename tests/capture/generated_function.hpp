// Machine code that is made at run time, with its unwind table, as a JIT compiler makes them.
#pragma once

#include <sys/mman.h>

#include <unistd.h>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>

#include "../support/cpu.h"

namespace bt::test {

/// Calls `next(argument)` from a frame that has no frame pointer, and whose size only its table knows.
class GeneratedFunction {
 public:
  using Next = void (*)(void* argument);

  /// `size` is a multiple of 16, and below 112.
  explicit GeneratedFunction(int size) {
    using namespace std::string_literals;
    const std::string code = bytes(GENERATED_CODE(size));
    code.copy(pages_, code.size());
    __builtin___clear_cache(pages_, pages_ + code.size());

    // The CIE has absolute pointers.
    std::string table = entry("\0\0\0\0\1zR\0"s + bytes(GENERATED_FACTORS) + "\1\0"s + bytes(GENERATED_FIRST_RULES));
    description_ = table.size();
    table += entry(number(table.size() + 4, 4) + number(address(), 8) + number(code.size(), 8) + '\0' +
                   bytes(GENERATED_RULES(size)));
    table.copy(pages_ + page, table.size());
    ::mprotect(pages_, page, PROT_READ | PROT_EXEC);
  }
  GeneratedFunction(const GeneratedFunction&) = delete;
  ~GeneratedFunction() { ::munmap(pages_, 2 * page); }

  void operator()(Next next, void* argument) const { reinterpret_cast<void (*)(Next, void*)>(pages_)(next, argument); }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(pages_); }
  char* table() const { return pages_ + page; }
  char* description() const { return table() + description_; }

 private:
  static inline const auto page = static_cast<std::size_t>(::getpagesize());

  static std::string bytes(std::initializer_list<long long> values) { return {values.begin(), values.end()}; }

  static std::string number(std::uint64_t value, std::size_t size) {
    return {reinterpret_cast<const char*>(&value), size};
  }
  static std::string entry(const std::string& body) { return number(body.size(), 4) + body; }

  char* pages_ =
      static_cast<char*>(::mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::size_t description_ = 0;
};

}  // namespace bt::test
