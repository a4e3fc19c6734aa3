// What an interposer is made of. It stands in front of a function of the C library, and tells the runtime of the call.
#pragma once

#include "os/glibc/exports.hpp"
#include "runtime/runtime.hpp"

#define BT_EXPORT [[gnu::visibility("default")]]

namespace bt::preload {

using namespace runtime;
using glibc::Next;

}  // namespace bt::preload
