#pragma once

#include "service/network_module.hpp"

namespace bt::service {

/// `backtrack symbols serve`. It must be called before any other thread exists.
void serve(const ServeOptions& options);

}  // namespace bt::service
