#pragma once

#include <link.h>

#include <backtrack/trace.hpp>
#include <vector>

#include "library/modules.hpp"

namespace bt::library {

/// Places the frames among the modules that the whole process shares. Safe across threads, and against dlclose.
std::vector<Placed> place(backtrack::Frames frames);

/// The loader unmaps nothing while somebody goes through its list.
void while_nothing_is_unloaded(auto work) {
  dl_iterate_phdr(
      [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* erased) {
        (*static_cast<decltype(work)*>(erased))();
        return 1;
      },
      &work);
}

}  // namespace bt::library
