#include "report/build/private_operators.hpp"

#include <algorithm>

#include "report/model/function_names.hpp"

namespace bt::report {
namespace {

using snapshot::Family;

/// The families that a call of malloc or free may have been made for, by the `word` operators that its stack starts in.
std::vector<Family> families_served(Family seen, std::string_view word, const Stack& stack, const Stacks& stacks) {
  if (seen != Family::malloc) return {seen};
  std::vector<Family> families{seen};
  for (const SiteId site : stack.sites) {
    for (const Frame& frame : stacks[site].frames) {
      const std::string name = bare_name(frame.function);
      if (!name.starts_with(word)) return families;
      const bool array = name.ends_with("[]");
      families = {array ? Family::new_array : Family::new_object};
      // The standard library's operator for arrays jumps to the plain one, and leaves no frame.
      const bool from_library = frame.line == 0 || frame.file.find("libsupc++") != std::string::npos;
      if (!array && from_library) families.push_back(Family::new_array);
    }
  }
  return families;
}

}  // namespace

void drop_private_operators(std::vector<BadFreeSighting>& sightings, const Catalogue& catalogue, const Stacks& stacks) {
  std::erase_if(sightings, [&](const BadFreeSighting& sighting) {
    const snapshot::BadFree& bad = *sighting.bad;
    // One that stopped the program is the only explanation of that.
    if (bad.kind != snapshot::BadFreeKind::mismatched_family || bad.aborted || !bad.allocator || !sighting.allocated) {
      return false;
    }
    const std::vector<Family> made =
        families_served(info(*bad.allocator).family, "operator new", stacks[catalogue[*sighting.allocated]], stacks);
    const std::vector<Family> released =
        families_served(info(bad.deallocator).family, "operator delete", stacks[catalogue[sighting.stack]], stacks);
    return std::ranges::find_first_of(made, released) != made.end();
  });
}

}  // namespace bt::report
