#pragma once

#include "service/network_module.hpp"

namespace bt::cli {

/// Loads the module at the first call, and keeps it. Throws if it was not built, or is not in the lib/ beside our bin/.
const service::NetworkModule& network();

}  // namespace bt::cli
