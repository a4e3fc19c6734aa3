#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // No test, and nothing that it starts, may touch the user's own indexes or ask the user's debuginfod servers.
  ::setenv("XDG_CACHE_HOME", BACKTRACK_BUILD_DIR "/tests/cache", 1);
  ::unsetenv("DEBUGINFOD_URLS");
  return doctest::Context(argc, argv).run();
}
