// Every option that BACKTRACK_OPTIONS may hold, declared once. The runtime's parser, the command line, its help and
// docs/options.md are all made from this table.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace bt::options {

enum class Id : std::uint8_t {
  depth,
  free_depth,
  sample,
  unwinder,
  allocator,
  quarantine,
  fill,
  guard,
  guard_alignment,
  guard_memory,
  track,
  abort_on_error,
  abort_on_bad_free,
  only,
  skip,
  snapshot_dir,
  record_only,
  log_file,
  exit_code,
  json,
  junit,
  sarif,
  html,
  pprof,
  folded,
  reachable,
  fail_on_reachable,
  profile,
  full,
  suppressions,
  unused_suppressions,
  gen_suppressions,
  baseline,
  write_baseline,
  max_growth,
  allow_unchecked,
  strict,
  debug_dir,
  store,
};

/// Runtime options belong to `run` and the preload. Report options belong to every command that makes a report.
enum class Scope : std::uint8_t { runtime, report };

enum class Kind : std::uint8_t {
  flag,
  number,   ///< From `least` to `most`.
  bytes,    ///< A number with an optional K, M or G, from `least` to `most`.
  choice,   ///< One of the words of `value_name`, which has `|` between them.
  choices,  ///< Some of those words, with commas between them. Its number has a bit for each.
  text,
  input,   ///< A path to read.
  output,  ///< A path to write, in which `%p` stands for the pid.
};

struct Option {
  Id id;
  Scope scope;
  std::string_view name;
  Kind kind = Kind::flag;
  std::string_view value_name;
  std::string_view fallback;  ///< The value when it is not given.
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  bool repeatable = false;  ///< Each use adds a value. For the others, the last use counts.
  std::string_view help;
};

inline constexpr std::uint64_t max_depth = 256;

// clang-format off
inline constexpr std::array table{
    Option{.id = Id::depth, .scope = Scope::runtime, .name = "--depth", .kind = Kind::number, .value_name = "N",
           .fallback = "16", .least = 1, .most = max_depth,
           .help = "Frames kept for an allocation"},
    Option{.id = Id::free_depth, .scope = Scope::runtime, .name = "--free-depth", .kind = Kind::number,
           .value_name = "N", .fallback = "4", .most = max_depth,
           .help = "Frames kept for a free, to say who freed first"},
    Option{.id = Id::sample, .scope = Scope::runtime, .name = "--sample", .kind = Kind::bytes, .value_name = "BYTES",
           .least = 1, .most = std::uint64_t{1} << 32,
           .help = "Take a stack once in so many allocated bytes, on average; totals and the verdict stay exact"},
    Option{.id = Id::unwinder, .scope = Scope::runtime, .name = "--unwinder", .kind = Kind::choice,
           .value_name = "fast|precise", .fallback = "fast",
           .help = "Who walks the stack: cached unwind rules, or libunwind"},
    Option{.id = Id::allocator, .scope = Scope::runtime, .name = "--allocator", .kind = Kind::choice,
           .value_name = "auto|slabs|system|mimalloc", .fallback = "auto",
           .help = "Who serves the memory: our slabs, the next malloc in link order, or mimalloc; auto is slabs over glibc"},
    Option{.id = Id::quarantine, .scope = Scope::runtime, .name = "--quarantine", .kind = Kind::bytes,
           .value_name = "BYTES", .fallback = "256K", .most = std::uint64_t{1} << 36,
           .help = "Freed memory held back from reuse, so that a late free or write is still recognised"},
    Option{.id = Id::fill, .scope = Scope::runtime, .name = "--fill", .kind = Kind::choice, .value_name = "zero|junk",
           .fallback = "zero",
           .help = "What fresh and freed blocks hold; junk is the default with --guard and where tests are judged"},
    Option{.id = Id::guard, .scope = Scope::runtime, .name = "--guard",
           .help = "Put blocks of every site against guard pages, which catch the guilty read or write"},
    Option{.id = Id::guard_alignment, .scope = Scope::runtime, .name = "--guard-alignment", .kind = Kind::choice,
           .value_name = "1|2|4|8|16", .fallback = "16",
           .help = "The least alignment of a guarded block; 1 catches the first byte past it. Implies --guard"},
    Option{.id = Id::guard_memory, .scope = Scope::runtime, .name = "--guard-memory", .kind = Kind::bytes,
           .value_name = "BYTES", .fallback = "256M", .least = 8 << 10, .most = std::uint64_t{1} << 36,
           .help = "The most memory that guarded blocks may waste, at a page each; 4M with --sample. Implies --guard"},
    Option{.id = Id::track, .scope = Scope::runtime, .name = "--track", .kind = Kind::choices,
           .value_name = "descriptors,threads,mappings", .repeatable = true,
           .help = "Descriptors left open, threads never joined and mappings that nothing points to are findings too"},
    Option{.id = Id::abort_on_error, .scope = Scope::runtime, .name = "--abort-on-error",
           .help = "Report the first bad free or heap error, then abort there"},
    Option{.id = Id::abort_on_bad_free, .scope = Scope::runtime, .name = "--abort-on-bad-free",
           .help = "Report the first bad free, then abort there"},
    Option{.id = Id::only, .scope = Scope::runtime, .name = "--only", .kind = Kind::text, .value_name = "GLOB",
           .repeatable = true,
           .help = "Check only programs whose path or file name matches, as invoked or with links resolved"},
    Option{.id = Id::skip, .scope = Scope::runtime, .name = "--skip", .kind = Kind::text, .value_name = "GLOB",
           .repeatable = true,
           .help = "Do not check programs that match; their children are still checked"},
    Option{.id = Id::snapshot_dir, .scope = Scope::runtime, .name = "--snapshot-dir", .kind = Kind::output,
           .value_name = "DIR",
           .help = "Keep the snapshots there, for `backtrack report`; parallel runs can share it"},
    Option{.id = Id::record_only, .scope = Scope::runtime, .name = "--record-only",
           .help = "Only keep the snapshots in --snapshot-dir: make no report, and end as the command did"},
    Option{.id = Id::log_file, .scope = Scope::runtime, .name = "--log-file", .kind = Kind::output,
           .value_name = "FILE",
           .help = "Write the text report there instead of to standard error"},
    Option{.id = Id::exit_code, .scope = Scope::runtime, .name = "--exit-code", .kind = Kind::number,
           .value_name = "N", .fallback = "23", .most = 255,
           .help = "The exit status for findings"},

    Option{.id = Id::json, .scope = Scope::report, .name = "--json", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write the report as JSON"},
    Option{.id = Id::junit, .scope = Scope::report, .name = "--junit", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write the report as JUnit XML, with a failed test for each finding"},
    Option{.id = Id::sarif, .scope = Scope::report, .name = "--sarif", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write the report as SARIF, for a code host to show on the lines of the source"},
    Option{.id = Id::html, .scope = Scope::report, .name = "--html", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write one page for a browser, with a flame graph and who owns whom"},
    Option{.id = Id::pprof, .scope = Scope::report, .name = "--pprof", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write a heap profile for pprof"},
    Option{.id = Id::folded, .scope = Scope::report, .name = "--folded", .kind = Kind::output, .value_name = "FILE",
           .help = "Also write folded stacks, for flame graph tools"},
    Option{.id = Id::reachable, .scope = Scope::report, .name = "--reachable",
           .help = "List the blocks that are still reachable too"},
    Option{.id = Id::fail_on_reachable, .scope = Scope::report, .name = "--fail-on-reachable",
           .help = "Blocks that are still reachable are findings too, but for those of the C and C++ runtimes"},
    Option{.id = Id::profile, .scope = Scope::report, .name = "--profile",
           .help = "Count every allocation, and say what the heap's peak and resident memory were made of"},
    Option{.id = Id::full, .scope = Scope::report, .name = "--full",
           .help = "Fold no frames and shorten no names"},
    Option{.id = Id::suppressions, .scope = Scope::report, .name = "--suppressions", .kind = Kind::input,
           .value_name = "FILE", .repeatable = true,
           .help = "Hide the findings that these rules match, in LeakSanitizer's or valgrind's format"},
    Option{.id = Id::unused_suppressions, .scope = Scope::report, .name = "--unused-suppressions",
           .help = "List the rules that hid nothing"},
    Option{.id = Id::gen_suppressions, .scope = Scope::report, .name = "--gen-suppressions", .kind = Kind::choice,
           .value_name = "lsan|valgrind",
           .help = "Follow each finding with a rule that would hide it"},
    Option{.id = Id::baseline, .scope = Scope::report, .name = "--baseline", .kind = Kind::input, .value_name = "FILE",
           .help = "Fail only on findings that this baseline does not know"},
    Option{.id = Id::write_baseline, .scope = Scope::report, .name = "--write-baseline", .kind = Kind::output,
           .value_name = "FILE",
           .help = "Record the findings as a baseline"},
    Option{.id = Id::max_growth, .scope = Scope::report, .name = "--max-growth", .kind = Kind::number,
           .value_name = "PERCENT", .most = 1'000'000,
           .help = "A known leak fails if its blocks have grown by more; with --write-baseline, record their number"},
    Option{.id = Id::allow_unchecked, .scope = Scope::report, .name = "--allow-unchecked", .kind = Kind::text,
           .value_name = "REASON,...|all", .repeatable = true,
           .help = "Processes left unchecked for these reasons do not fail the run"},
    Option{.id = Id::strict, .scope = Scope::report, .name = "--strict",
           .help = "System helpers, such as sort and ld, count too"},
    Option{.id = Id::debug_dir, .scope = Scope::report, .name = "--debug-dir", .kind = Kind::input,
           .value_name = "DIR", .repeatable = true,
           .help = "Look for debug files there too"},
    Option{.id = Id::store, .scope = Scope::report, .name = "--store", .kind = Kind::input, .value_name = "DIR|URL",
           .help = "Ask this store of symbols first: a directory, redis://HOST:PORT or http://HOST:PORT"},
};
// clang-format on

constexpr const Option& option(Id id) {
  for (const Option& candidate : table) {
    if (candidate.id == id) return candidate;
  }
  __builtin_unreachable();
}

/// The options, quoted as in a shell.
inline constexpr std::string_view options_variable = "BACKTRACK_OPTIONS";
/// Set by `run`: the absolute path of the journal that its processes append to.
inline constexpr std::string_view journal_variable = "BACKTRACK_JOURNAL";

}  // namespace bt::options
