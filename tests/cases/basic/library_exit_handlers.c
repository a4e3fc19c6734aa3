// A library that is still loaded at exit frees two blocks in its atexit handler and its
// destructor, holding them until then only in encoded form. The destructor loses a third.
// expect-leaked: 659 1
// expect-frame: plugin_shutdown
// expect-stdout: plugin shut down
#include <dlfcn.h>

#include "../scrub.h"

int main(int argc, char** argv) {
  if (argc < 2 || !dlopen(argv[1], RTLD_NOW)) return 2;
  scrub();
  return 0;
}
