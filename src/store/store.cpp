#include "store/store.hpp"

namespace bt::store {

void require_build_id(const symbols::Module& module) {
  if (module.build_id.empty()) throw symbols::Error(module.path + " has no build id. Link it with -Wl,--build-id");
  if (!symbols::is_build_id(module.build_id))
    throw symbols::Error(module.path + ": a build id must have 2 to 64 bytes");
}

}  // namespace bt::store
