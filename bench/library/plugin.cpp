#include "common.hpp"

extern "C" [[gnu::visibility("default")]] void descend_in_plugin(bt::bench::Work* work, void* context) {
  bt::bench::descend<20>(work, context);
}
