/* Talks to the leak checker from inside a program. For C and C++.
 *
 * It needs no library at link time. Unless the program runs under `backtrack run` or LD_PRELOAD, or is linked with
 * backtrack::malloc, each call does nothing. All calls are thread-safe; none is for a signal handler. */
#ifndef BACKTRACK_RUNTIME_H
#define BACKTRACK_RUNTIME_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Or gcc would warn that a block fresh from malloc is read. */
#if defined(__GNUC__) && __GNUC__ >= 11
#define BACKTRACK_ONLY_ADDRESS_ __attribute__((access(none, 1)))
#else
#define BACKTRACK_ONLY_ADDRESS_
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

/** A moment in the life of the process. Zero is its start. */
typedef uint64_t backtrack_epoch;

/** What a check returns if it could not scan. The report says why. */
#define BACKTRACK_NOT_CHECKED SIZE_MAX

typedef struct backtrack_bad_free {
  const char* kind;    /**< As in the JSON report, such as "double-free". */
  const void* address; /**< The pointer that was passed. */
  size_t size;         /**< Of the block that was meant, or 0 if there is none. */
  void* const* frames; /**< Return addresses, from the caller of the free outward. */
  size_t frame_count;
} backtrack_bad_free;

typedef struct backtrack_heap_error {
  const char* kind;    /**< "overflow", "underflow" or "use-after-free". */
  const char* access;  /**< "read" or "write". */
  const void* address; /**< The byte that was touched. */
  const void* block;
  size_t size;
  int exact;           /**< Whether the frames are the access's own, or those of a call that noticed its damage. */
  void* const* frames; /**< Return addresses, innermost first. That of an access is its instruction's, plus one. */
  size_t frame_count;
} backtrack_heap_error;

typedef void (*backtrack_bad_free_callback)(const backtrack_bad_free* bad, void* context);
typedef void (*backtrack_heap_error_callback)(const backtrack_heap_error* error, void* context);
typedef void (*backtrack_report_callback)(const char* report, void* context);

/* Not for direct use. Later releases add to its end. */
struct backtrack_runtime {
  size_t size;
  int (*is_active)(void);
  void (*on_bad_free)(backtrack_bad_free_callback callback, void* context);
  backtrack_epoch (*mark)(void);
  size_t (*check_leaks)(backtrack_epoch since, backtrack_report_callback receive, void* context);
  BACKTRACK_ONLY_ADDRESS_ void (*ignore)(const void* pointer);
  int (*snapshot)(const char* path);
  void (*on_heap_error)(backtrack_heap_error_callback callback, void* context);
  size_t (*check_findings)(backtrack_epoch since, backtrack_report_callback receive, void* context);
  int (*has_stepped_aside)(void);
};

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#ifdef __cplusplus
#define BACKTRACK_NULL_ nullptr
#define BACKTRACK_AS_RUNTIME_(pointer) static_cast<const backtrack_runtime*>(pointer)
#else
#define BACKTRACK_NULL_ NULL
#define BACKTRACK_AS_RUNTIME_(pointer) (pointer)
#endif

/* A weak symbol would read as absent in a program that is not position-independent. */
static __inline__ const struct backtrack_runtime* backtrack_find_runtime(void) {
  static const void* found;
  static int looked;
  if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE)) {
    const void* runtime = dlsym(BACKTRACK_NULL_, "backtrack_runtime_table");
    if (!runtime) dlerror();
    __atomic_store_n(&found, runtime, __ATOMIC_RELAXED);
    __atomic_store_n(&looked, 1, __ATOMIC_RELEASE);
  }
  return BACKTRACK_AS_RUNTIME_(__atomic_load_n(&found, __ATOMIC_RELAXED));
}

/* The runtime may be older than this header. */
#define BACKTRACK_HAS_(member) \
  (backtrack_find_runtime() && backtrack_find_runtime()->size > offsetof(struct backtrack_runtime, member))

/** Whether this process's blocks are being tracked. Assert it, so that a test cannot pass by checking nothing. */
static __inline__ int backtrack_is_active(void) {
  const struct backtrack_runtime* runtime = backtrack_find_runtime();
  return runtime && runtime->is_active();
}

/** Whether the runtime is there, and leaves this process to a sanitizer or to valgrind. It says so itself, at exit. */
static __inline__ int backtrack_has_stepped_aside(void) {
  return BACKTRACK_HAS_(has_stepped_aside) && backtrack_find_runtime()->has_stepped_aside();
}

/** Has `callback` called at each bad free, on the thread that made it and with no lock held, so it may allocate. The
 * bad free is still reported. A null callback ends this. */
static __inline__ void backtrack_on_bad_free(backtrack_bad_free_callback callback, void* context) {
  if (backtrack_is_active()) backtrack_find_runtime()->on_bad_free(callback, context);
}

/** The same for each heap error, but for damage that is first noticed at exit or in a snapshot. For an exact one, it is
 * called from a handler of the SIGSEGV that the access has raised. */
static __inline__ void backtrack_on_heap_error(backtrack_heap_error_callback callback, void* context) {
  if (backtrack_is_active() && BACKTRACK_HAS_(on_heap_error))
    backtrack_find_runtime()->on_heap_error(callback, context);
}

/** The present moment, for a later check. */
static __inline__ backtrack_epoch backtrack_mark(void) {
  return backtrack_is_active() ? backtrack_find_runtime()->mark() : 0;
}

/** Scans now, and returns the number of leaked blocks among those allocated after `mark`. If there are any, or it could
 * not scan, it passes the report's text to `receive`. Other threads pause meanwhile. */
static __inline__ size_t backtrack_describe_leaks_since(backtrack_epoch mark, backtrack_report_callback receive,
                                                        void* context) {
  return backtrack_is_active() ? backtrack_find_runtime()->check_leaks(mark, receive, context) : 0;
}

/** The same, with the report on standard error. */
static __inline__ size_t backtrack_check_leaks_since(backtrack_epoch mark) {
  return backtrack_describe_leaks_since(mark, BACKTRACK_NULL_, BACKTRACK_NULL_);
}

/** The same, for all blocks. */
static __inline__ size_t backtrack_check_leaks(void) { return backtrack_check_leaks_since(0); }

/** As backtrack_describe_leaks_since, but it also checks the heap for damage, and adds the bad frees and heap errors
 * since `mark` to the number and the report. */
static __inline__ size_t backtrack_describe_findings_since(backtrack_epoch mark, backtrack_report_callback receive,
                                                           void* context) {
  if (BACKTRACK_HAS_(check_findings))
    return backtrack_is_active() ? backtrack_find_runtime()->check_findings(mark, receive, context) : 0;
  return backtrack_describe_leaks_since(mark, receive, context);
}

/** The block that `pointer` points into, and what it owns, is leaked on purpose. */
BACKTRACK_ONLY_ADDRESS_ static __inline__ void backtrack_ignore(const void* pointer) {
  if (backtrack_is_active()) backtrack_find_runtime()->ignore(pointer);
}

/** Writes a snapshot for `backtrack report` and `backtrack diff`, whole or not at all. Only the calling thread waits
 * for the scan. Returns 1 if the file was written, and otherwise 0. */
static __inline__ int backtrack_snapshot(const char* path) {
  return backtrack_is_active() && backtrack_find_runtime()->snapshot(path);
}

#undef BACKTRACK_ONLY_ADDRESS_
#undef BACKTRACK_HAS_
#undef BACKTRACK_NULL_
#undef BACKTRACK_AS_RUNTIME_

#ifdef __cplusplus
}
#endif

#endif
