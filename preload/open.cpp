// The calls that make descriptors. Unless those are tracked, each is passed on by a jump, and so leaves no frame.
//
// None takes more than six arguments, all integers or pointers, so one signature serves for all.
#include <dirent.h>
#include <fcntl.h>

#include <cstdio>

#include "preload/interpose.hpp"
#include "runtime/descriptors.hpp"

namespace bt::preload {
namespace {

using Arguments = os::cpu::SystemCallArguments;
using Word = os::Address;
using Opener = Word(Word, Word, Word, Word, Word, Word);
/// The descriptors that a call has made, and -1 for none.
using Made = std::array<int, 2>;

Made in_result(Word result, const Arguments& /*arguments*/) { return {static_cast<int>(result), -1}; }

Made in_stream(Word result, const Arguments& /*arguments*/) {
  return {result != 0 ? os::pointer_to<FILE>(result)->_fileno : -1, -1};
}

Made in_folder(Word result, const Arguments& /*arguments*/) {
  return {result != 0 ? dirfd(os::pointer_to<DIR>(result)) : -1, -1};
}

template <std::size_t Index>
Made in_pair(Word result, const Arguments& arguments) {
  return static_cast<int>(result) == 0 ? *os::pointer_to<Made>(arguments[Index]) : Made{-1, -1};
}

Made by_openpty(Word result, const Arguments& arguments) {
  if (static_cast<int>(result) != 0) return {-1, -1};
  return {*os::pointer_to<int>(arguments[0]), *os::pointer_to<int>(arguments[1])};
}

Made by_fcntl(Word result, const Arguments& arguments) {
  const auto command = static_cast<int>(arguments[1]);
  return {command == F_DUPFD || command == F_DUPFD_CLOEXEC ? static_cast<int>(result) : -1, -1};
}

/// Whether a call is also one of the kind that waits.hpp lists.
enum class Waits : bool { no, yes };

template <Next<Opener>& Call, Waits Kind>
[[gnu::always_inline]] inline Word pass_on(Word a, Word b, Word c, Word d, Word e, Word f) {
  if constexpr (Kind == Waits::yes) return static_cast<Word>(os::cpu::call_keeping(a, Call.get(), a, b, c, d, e, f));
  return Call(a, b, c, d, e, f);
}

/// It is entered by a jump too, so its caller is the program.
template <Next<Opener>& Call, Waits Kind, Made (*FindMade)(Word, const Arguments&)>
[[gnu::noinline]] Word open_tracked(Word a, Word b, Word c, Word d, Word e, Word f) {
  ensure_started();
  const Word result = pass_on<Call, Kind>(a, b, c, d, e, f);
  for (const int descriptor : FindMade(result, {a, b, c, d, e, f})) note_opened(descriptor, BT_CALLER());
  return result;
}

}  // namespace

#define BT_OPENER_THAT(waits, name, find_made)                                                             \
  namespace {                                                                                              \
  constinit Next<Opener> next_opener_##name(#name);                                                        \
  }                                                                                                        \
  BT_EXPORT Opener opener_##name asm(#name);                                                               \
  Word opener_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                                     \
    if (tracks_descriptors()) return open_tracked<next_opener_##name, waits, find_made>(a, b, c, d, e, f); \
    return pass_on<next_opener_##name, waits>(a, b, c, d, e, f);                                           \
  }
#define BT_OPENER(name, find_made) BT_OPENER_THAT(Waits::no, name, find_made)

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
BT_OPENER(open, in_result)
BT_OPENER(open64, in_result)
BT_OPENER(openat, in_result)
BT_OPENER(openat64, in_result)
BT_OPENER(__open_2, in_result)
BT_OPENER(__open64_2, in_result)
BT_OPENER(__openat_2, in_result)
BT_OPENER(__openat64_2, in_result)
BT_OPENER(creat, in_result)
BT_OPENER(creat64, in_result)
BT_OPENER(mkstemp, in_result)
BT_OPENER(mkstemp64, in_result)
BT_OPENER(mkstemps, in_result)
BT_OPENER(mkstemps64, in_result)
BT_OPENER(mkostemp, in_result)
BT_OPENER(mkostemp64, in_result)
BT_OPENER(mkostemps, in_result)
BT_OPENER(mkostemps64, in_result)
BT_OPENER(dup, in_result)
BT_OPENER(socket, in_result)
BT_OPENER_THAT(Waits::yes, accept, in_result)
BT_OPENER_THAT(Waits::yes, accept4, in_result)
BT_OPENER(epoll_create, in_result)
BT_OPENER(epoll_create1, in_result)
BT_OPENER(eventfd, in_result)
BT_OPENER(signalfd, in_result)
BT_OPENER(timerfd_create, in_result)
BT_OPENER(inotify_init, in_result)
BT_OPENER(inotify_init1, in_result)
BT_OPENER(memfd_create, in_result)
BT_OPENER(shm_open, in_result)
BT_OPENER(mq_open, in_result)
BT_OPENER(posix_openpt, in_result)
BT_OPENER(fcntl, by_fcntl)
BT_OPENER(fcntl64, by_fcntl)
BT_OPENER(pipe, in_pair<0>)
BT_OPENER(pipe2, in_pair<0>)
BT_OPENER(socketpair, in_pair<3>)
BT_OPENER(openpty, by_openpty)
BT_OPENER(fopen, in_stream)
BT_OPENER(fopen64, in_stream)
BT_OPENER(freopen, in_stream)
BT_OPENER(freopen64, in_stream)
BT_OPENER(tmpfile, in_stream)
BT_OPENER(tmpfile64, in_stream)
BT_OPENER(opendir, in_folder)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace bt::preload
