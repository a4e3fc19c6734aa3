// Standing in front of functions in a process that has started without us.
#pragma once

#include <span>

#include "os/glibc/exports.hpp"

namespace bt::os::glibc {

struct Hook {
  Displaced* displaced;
  const void* replacement;
};

/// Sends every call that is bound to one of the functions to its hook, and has the loader bind all later ones there.
/// So it covers libraries that are yet to be loaded. A pointer that the program has saved stays as it is.
///
/// The caller holds the lock of dlopen, and other threads may be running. That of dl_iterate_phdr would not do, since a
/// child that was forked meanwhile would find it held for ever. False if a table could not be written, and then part of
/// it may be done.
bool redirect(std::span<const Hook> hooks);
bool undo_redirection(std::span<const Hook> hooks);

}  // namespace bt::os::glibc
