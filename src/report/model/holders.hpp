// Who keeps blocks alive, in few words.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "report/model/origin.hpp"
#include "report/model/report.hpp"

namespace bt::report {

/// `the global cache`, `the stack of thread "worker"`.
std::string describe_holder(const Holder& holder);

/// The call that a stack is listed by: the innermost that is shown, has a name, and is no mere wrapper of malloc.
struct Landmark {
  std::optional<Call> call;  ///< None if no stack was recorded.
  std::size_t depth = 0;     ///< Its place among the stack's calls.
  std::string function;
  std::string place;  ///< `cache.c:3`, or a module and offset.
  std::string label;  ///< What a library made the blocks for, such as `std::map`; or empty.
};

Landmark landmark_of(Calls& calls, StackId stack);

/// `cache.c:3`, `libz.so.1+0x4a10`, or the address of generated code.
std::string short_place(const Call& call);
/// The same, with whole paths.
std::string full_place(const Call& call);
/// The function's short name, or else its place.
std::string short_function(const Call& call);

/// Programs allocate and free through functions such as xstrdup, zrealloc_usable, _PyObject_GC_Alloc and g_free.
bool is_allocation_wrapper(const Call& call);

}  // namespace bt::report
