// With --track descriptors: who opened each. The kernel alone says which are open.
#pragma once

#include "os/cpu.hpp"
#include "os/text.hpp"
#include "track/site_table.hpp"

namespace bt::runtime {

bool tracks_descriptors();

void note_opened(int descriptor, const os::cpu::Caller& caller);
/// To be called just before it is closed.
void note_closing(int descriptor);

/// For a process that starts, or a new child: all that is open is inherited.
void note_inherited_descriptors();
/// Before a mark: those that were opened unseen are no later than this.
void date_unseen_descriptors();

/// Calls `visit` with the site, or none, and the path or kind of each that this process has opened since `first_site`.
/// With other threads stopped. `is_own_table` is false on a side thread.
using DescriptorVisitor = void (*)(void* context, track::SiteId site, std::string_view what);
void for_each_open_descriptor(track::SiteId first_site, bool is_own_table, DescriptorVisitor visit, void* context);

}  // namespace bt::runtime
