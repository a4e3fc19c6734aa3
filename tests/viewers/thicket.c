// Leaks a block from each of 32,768 stacks, and from a function whose name is markup.
#include <stdlib.h>

#include "../support/cpu.h"

void* volatile lost;

static void left(unsigned path, int depth);
static void right(unsigned path, int depth);

#define DESCEND \
  (depth == 0 ? (void)(lost = malloc(16 + path % 7)) : (path >> (depth - 1) & 1 ? right : left)(path, depth - 1))
static void left(unsigned path, int depth) { DESCEND; }
static void right(unsigned path, int depth) { DESCEND; }

static void needle(void) { lost = malloc(3); }

void hostile(void) { lost = malloc(1000000); /* </script><!-- <script> {{script}} */ }

void markup(void) __asm__("\"</script>\"");
__asm__(
    ".pushsection .text.markup, \"ax\"\n"
    ".p2align 2\n"
    ".type \"</script>\", @function\n"
    "\"</script>\":\n"
    ".cfi_startproc\n" BODY_THAT_CALLS("hostile")
    ".cfi_endproc\n"
    ".size \"</script>\", . - \"</script>\"\n"
    ".popsection");

int main(void) {
  markup();
  needle();
  for (unsigned path = 0; path < 1 << 15; ++path) left(path, 15);
  lost = NULL;
}
