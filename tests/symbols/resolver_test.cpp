#include <malloc.h>

#include <atomic>
#include <thread>

#include "fixture.hpp"

namespace bt::symbols::test {
namespace {

class FailingSource final : public Source {
 public:
  std::unique_ptr<ModuleSymbols> open(const Module&, Problems&) override { throw Error("the store is down"); }
};

Query shop_query(const std::string& build) {
  return {{built(build)}, {probe(build, "inlined"), probe(build, "lambda"), 0}, {probe(build, "variable")}};
}

std::ptrdiff_t open_descriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

}  // namespace

TEST_CASE("modules are answered in order, and a bad one costs the others nothing") {
  const std::vector<Query> queries{
      shop_query("zstd"), {{built("absent")}, {1, 2}, {3}}, shop_query("clang-lto"), shop_query("zstd")};
  const std::vector<Answer> answers = Resolver(file_source()).resolve_all(queries);
  REQUIRE(answers.size() == 4);
  CHECK(answers[0].code[0] == chain_at("zstd", "inlined"));
  CHECK(answers[0].warning == "");
  CHECK(answers[1].code == std::vector<InlineChain>(2));
  CHECK(answers[1].data.size() == 1);
  CHECK(mentions(answers[1].warning, "absent"));
  CHECK(answers[2].code[1] == chain_at("clang-lto", "lambda"));
  CHECK(answers[3].code == answers[0].code);
}

TEST_CASE("a source that fails is named, and the next one is asked") {
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(std::make_unique<FailingSource>());
  sources.push_back(file_source());
  const Answer answer = Resolver(std::move(sources)).resolve(shop_query("zlib"));
  CHECK(answer.code[0] == chain_at("zlib", "inlined"));
  CHECK(answer.warning == "the store is down");
}

TEST_CASE("threads can share a resolver") {
  const std::vector<Query> queries{shop_query("zlib"), shop_query("dwz"), shop_query("gcc-split5")};
  const std::vector<Answer> expected = Resolver(file_source()).resolve_all(queries);
  Resolver resolver(file_source());
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t turn = 0; turn < 30; ++turn) {
        right += resolver.resolve(queries[turn % 3]).code == expected[turn % 3].code;
      }
    });
  }
  threads.clear();
  CHECK(right == 120);
}

TEST_CASE("a resolver holds no descriptors, and does not grow when it is asked again") {
  for (const std::string build : {"linked", "dwz", "gcc-split5", "split-lost"}) {
    CAPTURE(build);
    const Query query = shop_query(build);
    const std::ptrdiff_t descriptors = open_descriptors();
    Resolver resolver(file_source());
    resolver.resolve(query);
    CHECK(open_descriptors() == descriptors);

    constexpr std::size_t turns = 10'000;
    const std::size_t bytes = mallinfo2().uordblks;
    for (std::size_t turn = 0; turn < turns; ++turn) resolver.resolve(query);
    CHECK(mallinfo2().uordblks < bytes + turns);
  }
}

}  // namespace bt::symbols::test
