// Static functions that share a name and a caller with each other, and with one in connection_pool_manager.cpp.
#include <cstdlib>

extern void* volatile lost;

static void make_buffer() { lost = std::malloc(2000); }
static void make_buffer(std::size_t size) { lost = std::malloc(size); }

void (*lose_in_namesake)() = make_buffer;
void (*lose_in_overload)(std::size_t) = make_buffer;
