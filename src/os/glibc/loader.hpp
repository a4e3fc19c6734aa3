// The dynamic loader: its list of images, and what it leaves on the main stack. Seen on 2.36 to 2.43.
//
// The loader also frees an image's link_map after unmapping it, and before it lets another be loaded. The preload's
// `free` learns of every unloading in that way. Checked by `is_loaded_at`, as Assumption::unloading.
#pragma once

#include <link.h>

#include <span>

#include "os/range.hpp"

namespace bt::os::glibc {

// None of these takes a lock. So either the program has not started yet, or the search is sure to end in an image that
// it started with. Otherwise it could run into one that is being unloaded.

const link_map* first_image();
/// The one that this code is linked into.
const link_map* own_image();
const link_map* libc_image();
const link_map* loader_image();

/// dlopen appends to the list, and the loader and the C library are on it from the start. So whatever stands before
/// either was there at start-up, and stays. The few start-up libraries after both are taken for plugins.
bool is_never_unloaded(const link_map* image);

/// Whether `image`, which once held `address`, still does. True as well while the loader is changing its list.
bool is_loaded_at(const link_map* image, Address address);

/// The top of the main thread's frames. The argument count lies there, then the arguments, a null and the environment.
Address main_stack_top();
std::span<char*> initial_arguments();
/// `environ` is not set until the C library's constructor has run, which is after the first malloc.
char** initial_environment();

}  // namespace bt::os::glibc

namespace bt {
namespace glibc = os::glibc;
}
