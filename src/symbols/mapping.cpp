#include "symbols/mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace bt::symbols {
namespace {

[[noreturn]] void throw_errno() { throw Error(std::generic_category().message(errno)); }

char* map_or_throw(char* where, std::size_t size, int protection, int flags, int descriptor) {
  void* start = mmap(where, size, protection, MAP_PRIVATE | flags, descriptor, 0);
  if (start == MAP_FAILED) throw_errno();
  return static_cast<char*>(start);
}

}  // namespace

void Unmap::operator()(char* start) const { munmap(start, size); }

Mapping map_zeroes(std::size_t size) {
  return {map_or_throw(nullptr, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE, -1), Unmap{size}};
}

MappedFile::MappedFile(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) throw_errno();
  if (!S_ISREG(status.st_mode)) throw Error("not a regular file");
  if (status.st_size == 0) throw Error("the file is empty");
  const auto size = static_cast<std::size_t>(status.st_size);
  mapping_ = {map_or_throw(nullptr, size, PROT_READ, 0, descriptor_.get()), Unmap{size}};
}

void MappedFile::map_at(char* page) const {
  map_or_throw(page, bytes().size(), PROT_READ, MAP_FIXED, descriptor_.get());
}

}  // namespace bt::symbols
