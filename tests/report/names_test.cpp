#include "report/model/function_names.hpp"

#include <doctest/doctest.h>

#include "report/model/origin.hpp"
#include "report/printable.hpp"
#include "report/words.hpp"

namespace bt::report::test {

TEST_CASE("names lose what does not help to read them") {
  struct Example {
    std::string full, brief, bare;
  };
  const std::vector<Example> examples{
      {"main", "main", "main"},
      {"f<int>::{lambda(...)#1}::operator()<int> const", "f<int>::{lambda}<int>", "f::{lambda}"},
      {"Pool::grow const &::Local::run()", "Pool::grow::Local::run", "Pool::grow::Local::run"},
      {"orchard::main::{{closure}}", "orchard::main::{closure}", "orchard::main::{}"},
      {"sha256", "sha256", "sha256"},
      {"parse.isra.0", "parse", "parse"},
      {"parse.cold", "parse", "parse"},
      {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
      {"ns::f(int, char const*) [clone .part.0]", "ns::f", "ns::f"},
      {"(anonymous namespace)::Pool<int>::grow() const &", "Pool<int>::grow", "Pool::grow"},
      {"std::unique_ptr<A, std::default_delete<A> > make<std::pair<long, long>, 3>(int)", "make<...>", "make"},
      {"decltype ((a)<(b)) ns::less<int>(int)", "ns::less<int>", "ns::less"},
      {"Box<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > >::~Box()",
       "Box<std::string>::~Box", "Box::~Box"},
      {"name[abi:cxx11](int)", "name", "name"},
      {"A::operator<(A const&) const", "A::operator<", "A::operator<"},
      {"S& operator<< <int>(S&, int)", "operator<<<int>", "operator<<"},
      {"A::operator()(int)", "A::operator()", "A::operator()"},
      {"A::operator->()", "A::operator->", "A::operator->"},
      {"A::operator+=(int)", "A::operator+=", "A::operator+="},
      {"A::operator unsigned int() const", "A::operator unsigned int", "A::operator unsigned int"},
      {"operator new[](unsigned long)", "operator new[]", "operator new[]"},
      {"call<&A::operator< >(int)", "call<&A::operator< >", "call"},
      {"A::f() const::{lambda(int)#2}::operator()(int) const", "A::f::{lambda}", "A::f::{lambda}"},
      {"main::$_3::operator()() const", "main::{lambda}", "main::{lambda}"},
      {"f()::'lambda0'(int)::operator()(int) const", "f::{lambda}", "f::{lambda}"},
      {"DOCTEST_ANON_FUNC_13()", "DOCTEST_ANON_FUNC_13", "DOCTEST_ANON_FUNC_"},
      {"app::load::h0123456789abcdef", "app::load", "app::load"},
      {"</script>", "</script>", "</script>"},
      {"<alloc::vec::Vec<T> as core::clone::Clone>::clone", "alloc::vec::Vec<T>::clone", "alloc::vec::Vec::clone"},
      {"app::main::{closure#1}", "app::main::{closure}", "app::main::{closure}"},
      {"broken<(", "broken<(>", "broken"},
      {"(", "(", "("},
  };
  for (const Example& example : examples) {
    CHECK(short_name(example.full) == example.brief);
    CHECK(bare_name(example.full) == example.bare);
  }
}

TEST_CASE("the system's directories are those of the manual") {
  for (const char* path : {"/bin/sh", "/sbin/ldconfig", "/lib64/ld.so", "/usr/bin/sort", "/usr/sbin/x",
                           "/usr/libexec/gcc/cc1", "/usr/lib/gcc/12/../../../bin/ld"}) {
    CHECK_MESSAGE(in_system_directory(path), path);
  }
  for (const char* path : {"", "bin/sh", "/binary/x", "/libfoo.so", "/usr/local/bin/x", "/home/ada/usr/bin/x",
                           "/usr/bin/../../home/ada/x"}) {
    CHECK_FALSE_MESSAGE(in_system_directory(path), path);
  }
}

TEST_CASE("printable text has no control characters and is valid UTF-8") {
  CHECK(printable("na\xc3\xafve \"x\"") == "na\xc3\xafve \"x\"");
  CHECK(printable(std::string("\x1b[2J\n\0\x7f", 7)) == R"(\x1b[2J\x0a\x00\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\x9b)");
  CHECK(printable("\xe2\x80\xa8") == R"(\u2028)");
  CHECK(printable("a\xffz\xe2\x82") == "a\xef\xbf\xbdz\xef\xbf\xbd");
}

TEST_CASE("numbers are grouped in threes") {
  CHECK(grouped(0) == "0");
  CHECK(grouped(999) == "999");
  CHECK(grouped(1000) == "1,000");
  CHECK(grouped(123456789) == "123,456,789");
}

}  // namespace bt::report::test
