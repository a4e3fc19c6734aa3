#include "symbols/resolver.hpp"

#include <utility>

#include "symbols/parallel.hpp"
#include "symbols/swift.hpp"

namespace bt::symbols {

Resolver::Resolver(std::unique_ptr<Source> source) { sources_.push_back(std::move(source)); }

Resolver::Resolver(std::vector<std::unique_ptr<Source>> sources) : sources_(std::move(sources)) {}

Resolver::OpenModule& Resolver::entry_for(const Module& module) {
  const std::scoped_lock lock(modules_mutex_);
  return modules_[module];
}

std::unique_ptr<ModuleSymbols> Resolver::search(const Module& module, Problems& problems) {
  for (const auto& source : sources_) {
    try {
      if (auto symbols = source->open(module, problems)) return symbols;
    } catch (const Error& error) {
      note(problems, error.what());
    }
  }
  return nullptr;
}

Answer Resolver::resolve(const Query& query) {
  for (const auto& source : sources_) source->expect({&query, 1});
  return answer_expected(query);
}

Answer Resolver::answer_expected(const Query& query) {
  OpenModule& entry = entry_for(query.module);
  const std::scoped_lock lock(entry.mutex);
  if (!entry.searched) {
    entry.symbols = search(query.module, entry.problems);
    entry.searched = true;
  }

  Answer answer;
  try {
    if (entry.symbols && !query.code.empty()) answer.code = entry.symbols->find_code(query.code, entry.problems);
    if (entry.symbols && !query.data.empty()) answer.data = entry.symbols->find_data(query.data, entry.problems);
  } catch (const Error& error) {
    note(entry.problems, error.what());
  }
  answer.code.resize(query.code.size());
  answer.data.resize(query.data.size());
  answer.found = entry.symbols != nullptr;
  answer.warning = one_line(entry.problems);
  if (lacks_demangler(answer.code) && !advised_.exchange(true)) answer.advice = swift_advice;
  return answer;
}

std::vector<Answer> Resolver::resolve_all(std::span<const Query> queries) {
  for (const auto& source : sources_) source->expect(queries);
  std::vector<Answer> answers(queries.size());
  in_parallel(queries.size(), [&](std::size_t index) { answers[index] = answer_expected(queries[index]); });
  return answers;
}

}  // namespace bt::symbols
