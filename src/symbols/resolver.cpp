#include "symbols/resolver.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <utility>

namespace bt::symbols {
namespace {

std::string one_line(const Problems& problems) {
  std::string line;
  for (const std::string& problem : problems) line += (line.empty() ? "" : "; ") + problem;
  return line;
}

}  // namespace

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
  answer.warning = one_line(entry.problems);
  return answer;
}

std::vector<Answer> Resolver::resolve_all(std::span<const Query> queries) {
  std::vector<Answer> answers(queries.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < queries.size(); index = next++) answers[index] = resolve(queries[index]);
  };

  // With both policies, a worker that cannot get a thread is deferred instead of failing, and then finds nothing to do.
  const std::size_t threads = std::min<std::size_t>(queries.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> workers;
  for (std::size_t started = 1; started < threads; ++started) {
    workers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (auto& worker : workers) worker.get();
  return answers;
}

}  // namespace bt::symbols
