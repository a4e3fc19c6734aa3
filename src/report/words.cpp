#include "report/words.hpp"

#include <fmt/core.h>
#include <array>
#include <cmath>

namespace bt::report {

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : plural);
}

std::string in_bytes(std::uint64_t bytes) { return grouped(bytes) + " B"; }

std::string in_words(const snapshot::Amount& amount) {
  return fmt::format("{} in {}", in_bytes(amount.bytes), counted(amount.blocks, "block"));
}

std::string rounded_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && std::abs(bytes) < 100 ? 1 : 0, units[unit]);
}

std::string rounded_time(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::abs(seconds));
  if (whole < 60) return fmt::format("{:.1f} s", std::abs(seconds));
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

Explanation explain(snapshot::Unchecked reason) {
  using enum snapshot::Unchecked;
  switch (reason) {
    case static_program:
      return {"statically linked, so nothing can be preloaded", "Link it dynamically"};
    case setuid:
      return {"gains privileges when it starts, so the loader ignores LD_PRELOAD",
              "Run a copy that has no setuid bit, setgid bit or capabilities"};
    case own_malloc:
      return {"has a malloc of its own, which comes before backtrack's", "Build it to use the system's malloc"};
    case sanitizer:
      return {"built with a sanitizer or run under valgrind, which takes over malloc, as memory tagging does",
              "Use one checker at a time: build it without -fsanitize, and run it without valgrind"};
    case killed:
      return {"ended with no chance for a scan, as by SIGKILL or by a system call of its own, like Go's exit",
              "Let it call the C library's exit, or stop it with SIGTERM"};
    case still_running:
      return {"still running when the command ended", "Have the command stop it and wait for it"};
    case write_failed:
      return {"its snapshot could not be written", "See that it can write to TMPDIR, and that the disk has room"};
    case skipped:
      return {"left out by --only or --skip", "Change those options to check it"};
    case hidden_roots:
      return {"a thread would not stop or /proc could not be read, so some pointers were out of sight",
              "Mount /proc, and join its threads before it exits"};
    case out_of_room:
      return {"backtrack ran out of memory of its own", "Raise the memory limit (ulimit -v), or lower --depth"};
    case sandboxed:
      return {"a seccomp filter forbids the system calls of a scan", "Turn its sandbox off for this run"};
    case not_loaded:
      return {"backtrack's library was not loaded into it",
              "See that it is a glibc program for this processor, and that LD_PRELOAD reaches it"};
    case refused:
      return {"stopped before it began, since backtrack could not honour its options",
              "Change the option that the message above names"};
    case attached:
      return {"attached to as it ran, so its earlier blocks are unknown, and nothing can be called leaked",
              "Use `backtrack diff` to see what grows. For a verdict, start it with `backtrack run`"};
    case unknown_glibc:
      return {"its C library differs from those that backtrack knows, in a way that can hide leaks",
              "Use a newer backtrack, or a glibc that the README names"};
  }
  return {};
}

}  // namespace bt::report
