#pragma once

#include "report/build/raw_findings.hpp"

namespace bt::report {

/// A module with an operator new or delete of its own, as from a static libstdc++, serves it with malloc or free. The
/// runtime sees only those, and takes a block that is freed in another module for a mismatch. This drops those.
void drop_private_operators(std::vector<RawBadFree>& found, const StackSymbolizer& symbolizer, const Stacks& stacks);

}  // namespace bt::report
