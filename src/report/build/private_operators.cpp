#include "report/build/private_operators.hpp"

#include <algorithm>

#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

using snapshot::Family;

/// The families that a call of malloc or free may have been made for, by the `word` operators that its stack starts in.
std::vector<Family> families_of_call(Family seen, std::string_view word, const Stack& stack, const Stacks& stacks) {
  if (seen != Family::malloc) return {seen};
  std::vector<Family> families{seen};
  for (const AddressId address : stack.addresses) {
    for (const Frame& frame : stacks[address].frames) {
      const std::string name = bare_name(frame.function);
      if (!name.starts_with(word)) return families;
      const bool array = name.ends_with("[]");
      families = {array ? Family::new_array : Family::new_object};
      // The standard library's operator for arrays jumps to the plain one, and leaves no frame.
      const bool from_library = frame.line == 0 || frame.file.find("libsupc++") != std::string::npos;
      if (!array && from_library) families.push_back(Family::new_array);
    }
  }
  // An operator for arrays may have called the one that was seen.
  if (stack.has_only_caller()) families.push_back(Family::new_array);
  return families;
}

}  // namespace

void drop_private_operators(std::vector<RawBadFree>& found, const StackSymbolizer& symbolizer, const Stacks& stacks) {
  std::erase_if(found, [&](const RawBadFree& raw) {
    const snapshot::BadFree& bad = *raw.seen;
    // One that aborted the program is kept, since nothing else would explain the abort.
    if (bad.kind != snapshot::BadFreeKind::mismatched_family || bad.aborted || !bad.allocator || !raw.allocated) {
      return false;
    }
    const std::vector<Family> made =
        families_of_call(info(*bad.allocator).family, "operator new", stacks[symbolizer[*raw.allocated]], stacks);
    const std::vector<Family> released = families_of_call(info(bad.deallocator).family, "operator delete",
                                                          stacks[symbolizer[raw.stack.value()]], stacks);
    return std::ranges::find_first_of(made, released) != made.end();
  });
}

}  // namespace bt::report
