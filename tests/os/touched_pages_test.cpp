#include "os/touched_pages.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include "os/fault_guard.hpp"
#include "os/page_size.hpp"

namespace bt::os {

TEST_CASE("every way of asking finds the pages that were written, however they are protected now") {
  constexpr std::size_t size = 1 << 30;
  for (const int sharing : {MAP_PRIVATE, MAP_SHARED}) {
    auto* const bytes = static_cast<char*>(
        ::mmap(nullptr, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    REQUIRE(bytes != MAP_FAILED);
    ::madvise(bytes, size, MADV_NOHUGEPAGE);
    bytes[5 * page_size()] = 1;
    bytes[size - 1] = 1;
    ::mprotect(bytes + size / 2, size / 2, PROT_NONE);

    for (const PageQuery query : {PageQuery::scan, PageQuery::pagemap, PageQuery::residency, PageQuery::smaps}) {
      const RangeSet touched = touched_pages(Mappings::read(), query);
      CHECK(touched.contains(address_of(bytes + 5 * page_size())));
      CHECK(touched.contains(address_of(bytes + size - 1)));
      CHECK(!touched.meets(Range::of(bytes + size / 2, size / 4)));
    }
    ::munmap(bytes, size);
  }
}

TEST_CASE("under a guard, a word that cannot be read is zero") {
  const Address readable = 42;
  Address seen = 0;
  {
    const FaultGuard guard;
    seen = cpu::peek(address_of(&readable)) + cpu::peek(8) + cpu::peek(Address{1} << 60);
  }
  CHECK(seen == 42);
}

TEST_CASE("the readable parts of a range are found around pages that fault") {
  const std::size_t page = page_size();
  void* const pages = ::mmap(nullptr, 5 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const Address first = address_of(pages);
  REQUIRE(::mprotect(pointer_to(first + page), 2 * page, PROT_NONE) == 0);
  Vector<Range> parts;
  {
    const FaultGuard guard;
    for_each_readable({first + 8, first + 4 * page + 8}, [&](Range part) { parts.push_back(part); });
  }
  CHECK(std::ranges::equal(parts,
                           std::array{Range{first + 8, first + page}, Range{first + 3 * page, first + 4 * page + 8}}));
  ::munmap(pages, 5 * page);
}

}  // namespace bt::os
