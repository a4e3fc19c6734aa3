#include <unistd.h>
#include <csignal>

#include "heap_errors/slips.hpp"

namespace bt::test {
namespace {

enum class Kernel : std::uint8_t { as_it_is, without_markers };

CheckedRun guarded_run(Kernel kernel, const Words& arguments) {
  const TempDir directory;
  const Words launcher = kernel == Kernel::without_markers ? Words{habits, "without_guard_markers"} : Words{};
  return {run({launcher + backtrack({"run", "--guard", "--json", "r.json"}) + arguments, {}, directory.path()}),
          nlohmann::json::parse(read_file(directory / "r.json"))};
}

void check_accesses(Kernel kernel) {
  const auto errors = [&](const Words& arguments) { return errors_of(guarded_run(kernel, arguments)); };
  const std::string page = std::to_string(::getpagesize());
  for (const std::string& size : Words{"16", page, "20000", "3000000"}) {
    const std::string block = " of " + size + " from make, ";
    const std::string at_end = " overflow at " + size;
    CHECK(errors({slips, "read_and_free", size, size}) == std::string("read").append(at_end).append(block) + "in load");
    CHECK(errors({slips, "write_and_keep", size, size}) ==
          std::string("write").append(at_end).append(block) + "in store");
    CHECK(errors({slips, "read_freed", size, "9"}) == "read use-after-free at 9" + block + "freed in drop, in load");
    CHECK(errors({slips, "write_freed", size}) == "write use-after-free at 0" + block + "freed in drop, in store");
    CHECK(errors({slips, "write_and_keep", size, "-1"}) ==
          "write underflow at -1" + block + (size == page ? "in store" : "noticed in -"));
  }
  CHECK(errors({slips, "read_after_realloc"}).starts_with("read use-after-free at 0 of 32 from make"));
  CHECK(errors({slips, "run_far_past", "100", "30000"}) == "write overflow at 112 of 100 from make, in store");
  CHECK(errors({slips, "overflow_then_use_the_next"}) ==
        "write overflow at 32 of 32 from make, in store\n"
        "read use-after-free at 0 of 32 from make_other, freed in overflow_then_use_the_next, in load");
  CHECK(errors({slips, "read_and_write_freed"})
            .ends_with("in load\nwrite use-after-free at 0 of 32 from make, freed in drop, in store"));
  CHECK(errors({slips, "read_late"}).starts_with("read use-after-free"));
}

}  // namespace

TEST_CASE("--guard names the guilty access, and the program goes on") { check_accesses(Kernel::as_it_is); }

TEST_CASE("--guard does so on a kernel without guard markers too") { check_accesses(Kernel::without_markers); }

TEST_CASE("a program that reads a freed block finds what it left there") {
  const CheckedRun outcome = checked_run({"--guard", slips, "free_a_list_as_it_is_walked"});
  CHECK(errors_of(outcome).ends_with("freed in drop, in free_a_list_as_it_is_walked"));
  CHECK(outcome.report["heap_errors"][0]["count"] == 5);
  CHECK(errors_of({"--guard", slips, "measure_freed_string"}).starts_with("read use-after-free at 0 of 32"));
}

TEST_CASE("--guard-alignment 1 catches the first byte, and pointers in misaligned blocks are still found") {
  CHECK(errors_of({"--guard", slips, "read_and_free", "7", "7"}).empty());
  CHECK(
      contains(checked_run({"--guard", slips, "write_and_keep", "7", "7"}).err, "--guard-alignment 1 closes that gap"));
  CHECK(errors_of({"--guard-alignment=1", slips, "read_and_free", "7", "7"}) ==
        "read overflow at 7 of 7 from make, in load");
  CHECK(errors_of({"--guard-alignment=1", habits, "keep_pointers_in_odd_blocks"}).empty());
}

TEST_CASE("a slip on both guarded and other blocks of a site is one record, with the guilty stack") {
  const CheckedRun outcome = checked_run({"--guard", slips, "overflow_in_a_loop", "32", "32"});
  CHECK(errors_of(outcome) == "write overflow at 32 of 32 from make, in store");
  CHECK(outcome.report["heap_errors"][0]["count"] == 20000);
}

TEST_CASE("blocks that the kernel puts among the guarded ones' addresses are not taken for such") {
  const CheckedRun outcome = checked_run({"--guard-memory=8K", habits, "reserve_address_space"});
  CHECK(outcome.out == "end\n");
  CHECK(outcome.report["bad_frees"].empty());
  CHECK(outcome.report["guarded"]["blocks"] > 0);
}

TEST_CASE("guard pages take bounded memory, keep room for a late site, and are counted") {
  const CheckedRun outcome = checked_run({"--guard-memory=" + std::to_string(100 * getpagesize()), slips, "read_late"});
  CHECK(errors_of(outcome).starts_with("read use-after-free"));
  const nlohmann::json& guarded = outcome.report["guarded"];
  CHECK(guarded["blocks"] >= 50);
  CHECK(guarded["blocks"] <= 100);
  CHECK(guarded["all_blocks"] > 40000);
  CHECK(guarded["sites"] == guarded["all_sites"]);
  CHECK(contains(outcome.err, "\nGuarded: " + guarded["blocks"].dump() + " of 40,0"));
}

TEST_CASE("a guard's fault comes before the program's handler, and through its signal masks") {
  CHECK(checked_run({"--guard", slips, "read_with_own_handler"}).report["heap_errors"].size() == 2);
  for (const char* slip : {"read_in_a_handler", "read_with_signals_blocked"})
    CHECK(errors_of({"--guard", slips, slip}) == "read use-after-free at 0 of 32 from make, freed in drop, in load");
}

TEST_CASE("guarded blocks outlive the tracking, when a plugin ends it") {
  const CheckedRun outcome =
      checked_run({"--guard", habits, "load_plugin", BACKTRACK_BUILD_DIR "/tests/preload/libjemalloc_plugin.so"},
                  {"LD_PRELOAD=libjemalloc.so.2"});
  CHECK(outcome.out == "end\n");
  CHECK(outcome.reasons() == "own-malloc");
}

}  // namespace bt::test
