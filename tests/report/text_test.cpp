#include <doctest/doctest.h>
#include <sys/stat.h>

#include "report/model/ids.hpp"
#include "report/model/source_lines.hpp"
#include "report/scene.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::report::test {
namespace {

using bt::test::contains;

const std::string headers = "/usr/include/c++/12/bits/";

/// The text, with `ID` in place of each id.
std::string without_ids(Scene& scene, const Settings& settings = {}) {
  std::string text = scene.text(settings);
  const Report report = scene.report(settings);
  const auto hide = [&](const auto& records) {
    for (const Record& record : records) text.replace(text.find(to_string(record.id).substr(0, 6)), 6, "ID");
  };
  hide(report.leaks);
  hide(report.bad_frees);
  if (report.reachable) hide(*report.reachable);
  return "\n" + text;
}

}  // namespace

TEST_CASE("a clean run is one line") {
  Scene scene;
  scene.last().totals.reachable = {1000, 1};
  CHECK(scene.text() == "backtrack: no leaks, no bad frees. The program exited 0.\n");
  scene.last().process = {.event = snapshot::Event::live};
  CHECK(scene.text() == "backtrack: no leaks, no bad frees. The program was still running.\n");
  scene.last().process = {.event = snapshot::Event::check};
  CHECK(scene.text() == "backtrack: no leaks, no bad frees.\n");
}

TEST_CASE("a leak shows the user's frames with their lines, and what it owns by what it is") {
  const bt::test::TempDir directory;
  const std::string file = directory / "server.cpp";
  bt::test::write_file(file, "\xef\xbb\xbf\tSession* s = new Session;\r\n\r\n  handle(\t);  \r\n  s->raw = malloc(1);");
  const At main{"main", file, 3};
  const At allocate{"std::allocator<char>::allocate(unsigned long)", headers + "allocator.h", 9, app, true};

  Scene scene;
  scene.last().totals.reachable = {1000, 2};
  const auto leader =
      scene.add({.stack = scene.stack({{"open_session(char const*)", file, 1}, main, {.module = libc}, {"_start"}}),
                 .allocator = snapshot::Allocator::new_object,
                 .amount = {96, 3}});
  const At push{"std::vector<std::string>::push_back(std::string&&)", headers + "stl_vector.h", 1};
  scene.leak({18, 3}, {{"__GI___strdup", "strdup.c", 42, libc}, {"copy", file, 8}}, leader);
  scene.leak({96, 3}, {allocate, {"std::_Vector_base<int>::_M_allocate()"}, push, {"add", file, 12}}, leader);
  scene.leak({117, 3}, {allocate, {"std::__cxx11::basic_string<char>::_M_create()"}, push, {"add", file, 12}}, leader);
  scene.leak({3, 3}, {{"add", file, 4}}, leader);
  CHECK(without_ids(scene) == R"(
Leak ID: 330 B. 3 blocks of 32 B, which own 12 more
    open_session   server.cpp:1   Session* s = new Session;
    main           server.cpp:3   handle( );
  owns   117 B in 3   server.cpp:12   std::string
          96 B in 3   server.cpp:12   std::vector
          18 B in 3   server.cpp:8    strdup
           3 B in 3   server.cpp:4    s->raw = malloc(1);

backtrack: 1 leak (330 B in 15 blocks), no bad frees. The program exited 0.
1,000 B are still reachable (--reachable lists them).
)");

  const std::string full = scene.text({}, {.full = true});
  for (const char* part : {"_start", "open_session(char const*)", "allocator.h:9", "(inlined)", file.c_str()}) {
    CHECK_MESSAGE(contains(full, part), part);
  }
}

TEST_CASE("a test's stack ends in the test, unless the runner itself leaked") {
  const At runner{"testing::Test::Run()", "gtest.cc", 5};
  Scene scene;
  scene.add(
      {.stack = scene.stack({{"testing::internal::Mock::Make()", "mock.cc", 1}, {"Body", "a.cc", 2}, runner}, true),
       .amount = {64, 1}});
  scene.add({.stack = scene.stack({runner, {"main", "a.cc", 9}}), .amount = {8, 1}});
  CHECK(without_ids(scene) == R"(
Leak ID: 64 B in 1 block
    testing::internal::Mock::Make   mock.cc:1
    Body                            a.cc:2

Leak ID: 8 B in 1 block
    testing::Test::Run   gtest.cc:5
    main                 a.cc:9

backtrack: 2 leaks (72 B in 2 blocks), no bad frees. The program exited 0.
)");
}

TEST_CASE("the library's text names no option of the command") {
  Scene scene;
  for (std::uint32_t line = 1; line <= 26; ++line) {
    scene.add({.stack = scene.stack({{"make", "a.c", line}}, true), .amount = {8, 1}});
  }
  const std::string text = scene.text({}, {.hints = Hints::library});
  CHECK(contains(text, "... cut here\n"));
  CHECK(contains(text, "Style::full lists all."));
  CHECK_FALSE(contains(text, "--"));
}

TEST_CASE("library frames and recursion are folded, and a cut stack is marked") {
  const At walk{"walk", "a.c", 7};
  Scene scene;
  scene.add({.stack = scene.stack({{"g_malloc", "", 0, "/usr/lib/libglib.so"},
                                   {"g_strdup", "", 0, "/usr/lib/libglib.so"},
                                   {"compare", "a.c", 2},
                                   {"msort", "", 0, libc},
                                   {"qsort", "", 0, libc},
                                   walk,
                                   walk,
                                   walk,
                                   {.module = ""}},
                                  true),
             .amount = {64, 2}});
  CHECK(without_ids(scene) == R"(
Leak ID: 64 B in 2 blocks from g_strdup
    compare            a.c:2
    ... 2 frames in qsort
    walk               a.c:7
    ... 2 more times
    (generated code)   0x9
    ... cut here, in generated code

backtrack: 1 leak (64 B in 2 blocks), no bad frees. The program exited 0.
)");
}

TEST_CASE("a stripped program shows its offsets, and says how to get names") {
  Scene scene;
  scene.leak({7, 1}, {{}, {}, {.module = libc}, {.module = libc}, {}});
  CHECK(without_ids(scene) == R"(
Leak ID: 7 B in 1 block
    (no name)   app+0x1
    (no name)   app+0x2

Note: /home/ada/app has no debug information. Build it with -g, or say where its debug file is with --debug-dir.

backtrack: 1 leak (7 B in 1 block), no bad frees. The program exited 0.
)");
}

TEST_CASE("a stack with no frame of the user's still shows what it has") {
  Scene scene;
  scene.leak({2, 1}, {{"std::thread::_State_impl<F>::_M_run()", "thread.h", 1}, {"start_thread", "", 0, libc}});
  scene.leak({1, 1}, {{"_dl_init", "", 0, libc}});
  const std::string text = scene.text();
  CHECK(contains(text, "    std::thread::_State_impl<F>::_M_run   thread.h:1\n\n"));
  CHECK(contains(text, "    _dl_init   libc.so.6+0x3\n\n"));
}

TEST_CASE("a bad free shows each of its stacks, its thread and its process") {
  Scene scene;
  scene.add_descendant("/home/ada/worker");
  const snapshot::BadFree bad{.thread_id = 102,
                              .thread_name = "worker-2",
                              .stack = scene.stack({{"conn_close", "conn.c", 88}, {"serve", "conn.c", 120}}),
                              .size = 77,
                              .allocated = scene.stack({{"conn_new", "conn.c", 12}}),
                              .freed = scene.stack({{"on_error", "conn.c", 41}}, true)};
  scene.last().bad_frees = {bad};
  CHECK(without_ids(scene) == R"(
Double free ID: a block of 77 B (ignored; the program went on)
  freed again   conn_close   conn.c:88
                serve        conn.c:120
                in thread "worker-2"
  first freed   on_error     conn.c:41
                ... cut here (--free-depth keeps more)
  allocated     conn_new     conn.c:12
  in pid 101: /home/ada/worker

backtrack: no leaks, 1 bad free; 2 processes checked. The program exited 0.
)");
}

TEST_CASE("each kind of bad free says what was wrong") {
  using enum snapshot::BadFreeKind;
  const std::vector<std::pair<snapshot::BadFreeKind, std::string>> examples{
      {double_free, "first freed   (not recorded)"},
      {unknown_pointer, "delete got 0x1008, which is in no allocated block (ignored"},
      {interior_pointer, "delete got a pointer 8 B into a block of 40 B (ignored"},
      {mismatched_family, "a block of 40 B from new[] was passed to delete (released"},
      {mismatched_size, "a block of 40 B was passed to delete as 24 B (released"},
      {mismatched_alignment, "a block of 40 B, aligned to 64, was passed to delete with no alignment (released"}};
  for (const auto& example : examples) {
    Scene scene;
    const auto stack = scene.stack({{"main", "a.c", 1}});
    scene.last().bad_frees = {{.kind = example.first,
                               .address = 0x1008,
                               .deallocator = snapshot::Deallocator::delete_object,
                               .claimed_size = 24,
                               .stack = stack,
                               .block_address = 0x1000,
                               .size = 40,
                               .alignment = 64,
                               .allocator = snapshot::Allocator::new_array}};
    CHECK_MESSAGE(contains(scene.text(), example.second), scene.text());
  }
}

TEST_CASE("a crash shows its own stack") {
  Scene scene;
  const auto stack = scene.stack({{"strlen", "", 0, libc}, {"main", "a.c", 4}});
  scene.last().process = {.signal = 11, .crash = stack};
  CHECK(without_ids(scene) == R"(
Crash: SIGSEGV
    ... 1 frame in strlen
    main   a.c:4

backtrack: no leaks, no bad frees. The program was ended by SIGSEGV.
)");
}

TEST_CASE("unchecked processes are named with a remedy, and system helpers take one line") {
  Scene scene;
  scene.add_descendant("/home/ada/tool").process.unchecked = snapshot::Unchecked::static_program;
  scene.add_descendant("/home/ada/other").process.unchecked = snapshot::Unchecked::skipped;
  scene.add_descendant("/sbin/ldconfig").process.unchecked = snapshot::Unchecked::static_program;
  scene.add_descendant("/usr/bin/sort");
  scene.leak({24, 1}, {{.module = "/usr/bin/sort"}});
  CHECK(without_ids(scene) == R"(
Not checked (static): statically linked, so nothing can be preloaded
    pid 101: /home/ada/tool
  Link it dynamically, or pass --allow-unchecked static.

Not checked (skipped): pid 102: /home/ada/other

backtrack: no leaks, no bad frees; 2 processes checked; 1 process not checked. The program exited 0.
System helpers, which count only with --strict: 24 B in 1 block leaked (sort); 1 not checked (ldconfig).
)");
}

TEST_CASE("a reachable record names its holder") {
  Scene scene;
  scene.add({.reachability = snapshot::Reachability::reachable,
             .root = scene.global("cache"),
             .stack = scene.stack({{"fill", "a.c", 3}}),
             .amount = {4096, 2}});
  scene.last().totals = {{4096, 2}, true};
  CHECK(without_ids(scene, {.reachable = true}) == R"(
Reachable ID: 4,096 B in 2 blocks
    fill   a.c:3
  held by   the global cache

backtrack: no leaks, no bad frees. The program exited 0.
Still reachable: 4,096 B in 2 blocks.
)");
}

TEST_CASE("a long report says what it left out, and --full leaves out nothing") {
  Scene scene;
  for (std::uint32_t line = 1; line <= 100; ++line) scene.leak({line, 1}, {{"f", "a.c", line}});
  const auto leader = scene.leak({9999, 1}, {{"g", "b.c", 1}});
  for (std::uint32_t line = 1; line <= 10; ++line) scene.leak({line, 1}, {{"h", "c.c", line}}, leader);
  const std::string text = scene.text();
  CHECK(contains(text, "Left out: 76 more leaks, with 2,926 B in 76 blocks."));
  CHECK(contains(text, "3 B in 2   from 2 more places"));
  CHECK_FALSE(contains(text, "a.c:1\n"));

  const std::string full = scene.text({}, {.full = true});
  CHECK(contains(full, "a.c:1\n"));
  CHECK(contains(full, "c.c:1\n"));
}

TEST_CASE("colour adds nothing but its own escapes, whatever the program's text holds") {
  const std::string hostile = "\x1b[2J\r\x07\xc2\x9b\xff";
  const bt::test::TempDir directory;
  const std::string file = directory / hostile;
  bt::test::write_file(file, "quoted" + hostile);
  Scene scene;
  scene.add_descendant(hostile).notes = {{"kind", hostile}};
  scene.leak({1, 1}, {{hostile, file, 1}, {.module = hostile}});
  const auto stack = scene.stack({});
  scene.last().bad_frees = {{.thread_name = hostile, .stack = stack}};
  scene.add_descendant(hostile).process.unchecked = snapshot::Unchecked::killed;

  for (const bool full : {false, true}) {
    const std::string plain = scene.text({}, {.full = full});
    CHECK(contains(plain, R"(quoted\x1b[2J)"));
    CHECK(plain.find_first_of("\x1b\r\x07\x9b\xff") == std::string::npos);

    std::string coloured = scene.text({}, {.colour = true, .full = full});
    CHECK(coloured != plain);
    for (std::size_t at = coloured.find('\x1b'); at != std::string::npos; at = coloured.find('\x1b')) {
      coloured.erase(at, coloured.find('m', at) + 1 - at);
    }
    CHECK(coloured == plain);
  }
}

TEST_CASE("source lines come only from regular files") {
  const bt::test::TempDir directory;
  REQUIRE(mkfifo((directory / "pipe").c_str(), 0600) == 0);
  bt::test::write_file(directory / "short.c", "one\n");
  SourceLines lines;
  CHECK(lines.at(directory / "short.c", 1) == "one");
  CHECK(lines.at(directory / "short.c", 3).empty());
  CHECK(lines.at(directory / "pipe", 1).empty());
  CHECK(lines.at(directory / "missing", 1).empty());
  CHECK(lines.at(directory.path(), 1).empty());
}

TEST_CASE("a stack that was cut in a module says how to keep more") {
  Scene scene;
  scene.add({.stack = scene.stack({{"walk", "a.c", 7}}, true), .amount = {8, 1}});
  CHECK(contains(scene.text(), "    ... cut here (--depth keeps more)\n"));
}

TEST_CASE("a frame with line 0 keeps its file") {
  Scene scene;
  scene.leak({8, 1}, {{"pick", "/src/p.c", 0}, {"main", "/src/p.c", 9}});
  CHECK(contains(scene.text(), "pick   p.c (app+0x1)\n"));
  CHECK(contains(scene.text({}, {.full = true}), "pick   /src/p.c (/home/ada/app+0x1)\n"));
}

TEST_CASE("a Rust stack ends in the program's own main") {
  Scene scene;
  scene.leak({8, 1},
             {{"orchard::main", "main.rs", 2}, {"std::rt::lang_start", "/rustc/0/library/std/src/rt.rs", 9}, {"main"}});
  CHECK(contains(scene.text(), "    orchard::main   main.rs:2\n\n"));
}

}  // namespace bt::report::test
