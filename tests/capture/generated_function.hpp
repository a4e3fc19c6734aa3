// Machine code that is made at run time, with its unwind table, as a JIT compiler makes them. For x86-64.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <string>

namespace bt::test {

/// Calls `next(argument)` from a frame that has no frame pointer, and whose size only its table knows.
class GeneratedFunction {
 public:
  using Next = void (*)(void* argument);

  /// `words` is odd, and below 15.
  explicit GeneratedFunction(int words) {
    using namespace std::string_literals;
    const auto size = static_cast<char>(8 * words);
    // sub $size,%rsp; mov %rdi,%rax; mov %rsi,%rdi; call *%rax; add $size,%rsp; ret
    const std::string code = "\x48\x83\xec"s + size + "\x48\x89\xf8\x48\x89\xf7\xff\xd0\x48\x83\xc4" + size + "\xc3";
    code.copy(pages_, code.size());

    // The CIE: absolute pointers; CFA = rsp + 8; the return address is just below that.
    std::string table = entry("\0\0\0\0\1zR\0\1\x78\x10\1\0\x0c\7\x08\x90\1\0\0"s);
    description_ = table.size();
    table += entry(number(table.size() + 4, 4) + number(address(), 8) + number(code.size(), 8) + "\0\x44\x0e"s +
                   static_cast<char>(size + 8) + "\x4c\x0e\x08\0\0\0\0\0"s);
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
  static constexpr std::size_t page = 4096;

  static std::string number(std::uint64_t value, std::size_t size) {
    return {reinterpret_cast<const char*>(&value), size};
  }
  static std::string entry(const std::string& body) { return number(body.size(), 4) + body; }

  char* pages_ =
      static_cast<char*>(::mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::size_t description_ = 0;
};

}  // namespace bt::test
