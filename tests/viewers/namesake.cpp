// A static function with the name of one in connection_pool_manager.cpp, and with the same caller.
#include <cstdlib>

extern void* volatile lost;

static void make_buffer() { lost = std::malloc(2000); }

void (*lose_in_namesake)() = make_buffer;
