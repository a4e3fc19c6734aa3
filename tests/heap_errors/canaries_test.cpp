// What every run notices, and what junk adds.
#include <csignal>

#include "heap_errors/slips.hpp"

namespace bt::test {

TEST_CASE("a write past a block's end is noticed at free, at realloc and at exit, in every heap") {
  for (const auto& [option, preload] : {std::pair{"--allocator=slabs", "LD_PRELOAD"},
                                        {"--allocator=system", "LD_PRELOAD"},
                                        {"--allocator=auto", "LD_PRELOAD=libjemalloc.so.2"}}) {
    for (const std::string size : {"0", "15", "16", "1025", "5000", "300000"}) {
      INFO(option, size);
      std::string overflow = "write overflow at ";
      overflow.append(size).append(" of ").append(size).append(" from make, noticed in ");
      CHECK(errors_of({option, slips, "write_and_keep", size, size}, {preload}) == overflow + "-");
      if (size == "0" || size == "300000") continue;
      CHECK(errors_of({option, slips, "write_and_free", size, size}, {preload}) == overflow + "drop");
      CHECK(errors_of({option, slips, "write_and_resize", size, size}, {preload}) == overflow + "write_and_resize");
    }
  }
}

TEST_CASE("a write to a freed block is noticed before its memory is used again, or else at exit") {
  for (const std::string size : {"8", "200", "5000"}) {
    const std::string write = "write use-after-free at 7 of " + size + " from make, freed in drop, noticed in ";
    CHECK(errors_of({slips, "write_freed", size, "7"}) == write + "-");
    CHECK(errors_of({slips, "write_freed_and_reuse", size, "7"})
              .starts_with(write + (size == "5000" ? "churn" : "make_")));
  }
  CHECK(errors_of({slips, "write_freed_and_trim", "100"}).starts_with("write use-after-free at 0 of 100 from make"));
}

TEST_CASE("junk extends that to the whole block") {
  for (const auto& [size, offset] : {std::pair{"200", "150"}, {"50000", "30000"}}) {
    CHECK(errors_of({slips, "write_freed", size, offset}).empty());
    CHECK(errors_of({"--fill=junk", slips, "write_freed", size, offset})
              .starts_with(std::string("write use-after-free at ") + offset));
  }
}

TEST_CASE("one slip is one record, however many neighbours it damages") {
  const std::string overflow = "write overflow at 24 of 24 from make, noticed in drop";
  CHECK(errors_of({slips, "smash_neighbours", "24", "150"}) == overflow);
  CHECK(errors_of({"--allocator=system", slips, "smash_neighbours", "24", "16"}) == overflow);
  CHECK(errors_of({slips, "smash_neighbours", "5000", "64"}).ends_with("5000 from make, noticed in drop"));
  CHECK(errors_of({slips, "smash_neighbours", "24", "150"}, {"LD_PRELOAD=libjemalloc.so.2"}) == overflow);
  CHECK(errors_of({"--guard", slips, "smash_neighbours", "24", "30000"}).find('\n') == std::string::npos);
  CHECK(errors_of({slips, "write_and_keep", "24", "-1"}).empty());
  CHECK(errors_of({slips, "write_before_neighbour", "24"}).starts_with("write underflow at -1 of 24 from make,"));
}

TEST_CASE("a heap error survives the crash or the kill that follows it, and a child answers for its own") {
  const CheckedRun crashed = checked_run({slips, "write_and_die", "8", "8"});
  CHECK(crashed.signal + crashed.status == 128 + SIGSEGV);
  CHECK(errors_in(crashed.report) == "write overflow at 8 of 8 from make, noticed in -");
  CHECK(errors_in(checked_run({slips, "write_and_die", "9", "9"}).report).ends_with("noticed in drop"));
  CHECK(checked_run({slips, "write_in_a_child", "8", "8"}).report["heap_errors"][0]["processes"] == nlohmann::json{1});
}

TEST_CASE("a snapshot has the damage so far") {
  const TempDir directory;
  run({backtrack({"run", slips, "write_and_snapshot", "8", "9"}), {}, directory.path()});
  CHECK(contains(run({backtrack({"report", directory / "now.snapshot"})}).out, "1 B past the end of a block of 8 B"));
}

TEST_CASE("junk is the default where tests are judged") {
  const TempDir directory;
  const auto fill = [&](const Words& options, const Words& environment = {"MALLOC_PERTURB_"}) {
    return run({backtrack({"run"}) + options + Words{habits, "print_fill"}, environment, directory.path()}).out;
  };
  const std::string junk = "ab ab 0 ab end\n";
  CHECK(fill({}) == "0 0 0 0 end\n");
  CHECK(fill({"--guard", "--fill=zero"}) == "0 0 0 0 end\n");
  CHECK(fill({"--fill=junk"}) == junk);
  CHECK(fill({"--guard"}) == junk);
  CHECK(fill({"--record-only", "--snapshot-dir", "kept"}) == junk);
  CHECK(fill({"--log-file", "MemoryChecker.1.log"}) == junk);
  CHECK(fill({}, {"MALLOC_PERTURB_=42"}) == junk);
}

TEST_CASE("a crash on junk says so, and so does a free of it") {
  const CheckedRun unwritten = checked_run({"--fill=junk", slips, "follow_unwritten"});
  CHECK(contains(unwritten.err, "Crash: SIGSEGV, on a pointer read from unwritten heap memory\n"));
  CHECK(unwritten.report["processes"][0]["junk_pointer"] == "unwritten");
  CHECK(contains(checked_run({slips, "call_through_freed"}).err, "on a pointer read from freed heap memory"));
  CHECK(contains(checked_run({"--fill=junk", slips, "free_unwritten"}).err, "free got a pointer read from unwritten"));
  CHECK_FALSE(contains(checked_run({slips, "follow_unwritten"}).err, "a pointer read"));
}

TEST_CASE("a program may protect, discard and merely reserve its blocks") {
  for (const char* habit : {"protect_blocks", "handle_own_fault", "discard_pages", "wipe_on_fork",
                            "limit_own_address_space", "reserve_blocks", "use_what_is_usable"}) {
    for (const char* option : {"--fill=zero", "--fill=junk", "--guard"}) {
      INFO(habit, option);
      CHECK(errors_of({option, habits, habit}).empty());
    }
  }
}

}  // namespace bt::test
