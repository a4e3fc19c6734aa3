// backtrack symbols add|list|remove: keeps the indexes of a store.
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "cli/commands/commands.hpp"
#include "cli/io/output.hpp"
#include "cli/symbols/sources.hpp"
#include "report/printable.hpp"
#include "store/find_builds.hpp"
#include "symbols/parallel.hpp"

namespace bt::cli {
namespace {

using Stores = std::vector<std::shared_ptr<store::Store>>;

std::string entry_line(const store::Entry& entry, std::string_view remark) {
  constexpr auto details = std::to_array<std::string_view>({"exports", "symbols", "partial", "lines"});
  const symbols::Build& build = entry.build;
  return report::printable(fmt::format(
             "{:40}  {:7}  {:7}  {:7.1f} MB  {}{}", build.id, build.architecture.empty() ? "-" : build.architecture,
             entry.damaged ? "damaged" : details.at(static_cast<std::size_t>(build.detail)),
             static_cast<double>(entry.bytes) / 1e6, entry.damaged ? entry.warning : build.path, remark)) +
         '\n';
}

/// Prints results from any thread, above a count that only a terminal gets.
class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) { draw(); }

  void finish_one(const std::function<void()>& print) {
    const std::scoped_lock lock(mutex_);
    show("\r\x1b[K");
    ++done_;
    attempt(print);
    draw();
  }

 private:
  void draw() const {
    if (done_ < total_) show(fmt::format("Indexing: {} of {} done", done_, total_));
  }
  void show(std::string_view text) const {
    if (on_terminal_) Output::standard(STDERR_FILENO).write(text);
  }

  bool on_terminal_ = ::isatty(STDERR_FILENO) == 1;
  std::mutex mutex_;
  std::size_t total_;
  std::size_t done_ = 0;
};

/// What BackgroundIndexer starts. It takes only time that nothing else wants, and the memory of one file at a time.
int fill_cache(const Invocation& invocation) {
  const sched_param priority{};
  ::sched_setscheduler(0, SCHED_IDLE, &priority);
  const auto cache = index_cache();
  if (!cache) return status::failed;
  for (const symbols::Build& build : store::find_builds(invocation.operands).builds) {
    attempt([&] { cache->add(build.module(), places_of(invocation.settings)); });
  }
  return status::clean;
}

int execute_add(const Invocation& invocation) {
  if (invocation.operands.empty()) throw UsageError("a file, folder or .dSYM is missing");
  if (invocation.has("--to-cache")) return fill_cache(invocation);
  const auto store = chosen_store(invocation.settings);
  const symbols::Places places = places_of(invocation.settings);
  const store::FoundBuilds found = store::find_builds(invocation.operands);
  for (const std::string& error : found.errors) show_error(error);

  const Output output = Output::standard(STDOUT_FILENO);
  Progress progress(found.builds.size());
  std::atomic<bool> all_added = found.errors.empty();
  symbols::in_parallel(found.builds.size(), [&](std::size_t number) {
    try {
      const store::Added added = store->add(found.builds[number].module(), places);
      progress.finish_one([&] {
        if (!added.entry.warning.empty()) show_error(added.entry.warning);
        output.write(entry_line(added.entry, added.is_new ? "" : " (already there)"));
      });
    } catch (const std::exception& error) {
      all_added = false;
      progress.finish_one([&] { show_error(error.what()); });
    }
  });
  return all_added ? status::clean : status::failed;
}

/// Without --store, the cache goes with the user's own store.
Stores stores_to_keep(const Settings& settings) {
  Stores stores{chosen_store(settings)};
  if (!settings.has(options::Id::store)) stores.push_back(index_cache());
  return stores;
}

int execute_list(const Invocation& invocation) {
  const Stores stores = stores_to_keep(invocation.settings);
  std::string text;
  for (const auto& store : stores) {
    for (const store::Entry& entry : store->list()) text += entry_line(entry, store == stores[0] ? "" : " (cached)");
  }
  Output::standard(STDOUT_FILENO).write(text);
  return status::clean;
}

/// An operand is a path if there is such a file, and otherwise an id.
bool remove_operand(const std::string& operand, const Stores& stores) {
  store::FoundBuilds found;
  std::error_code ignored;
  if (const auto id = symbols::parse_build_id(operand); id && !std::filesystem::exists(operand, ignored)) {
    found.builds.push_back({.id = *id});
  } else {
    found = store::find_builds({&operand, 1});
  }
  bool removed = false;
  for (const symbols::Build& build : found.builds) {
    for (const auto& store : stores) removed |= store->remove(build.id);
  }
  if (!removed && found.errors.empty()) found.errors.push_back("the store has no index for " + operand);
  for (const std::string& error : found.errors) show_error(error);
  return found.errors.empty();
}

int execute_remove(const Invocation& invocation) {
  if (invocation.operands.empty()) throw UsageError("a build id, file, folder or .dSYM is missing");
  const Stores stores = stores_to_keep(invocation.settings);
  bool all_removed = true;
  for (const std::string& operand : invocation.operands) all_removed &= remove_operand(operand, stores);
  return all_removed ? status::clean : status::failed;
}

}  // namespace

Command symbols_command() {
  using options::Id;
  return {.name = "symbols",
          .summary = "Keep indexes of debug files, so that names are found at once and without the files",
          .subcommands = {
              {.name = "add",
               .summary = "Index debug files, and all those in folders and .dSYM bundles",
               .operands = "PATH...",
               .options = {Id::debug_dir, Id::store},
               .flags = {{.names = "--to-cache"}},
               .execute = execute_add},
              {.name = "list", .summary = "List the indexes", .options = {Id::store}, .execute = execute_list},
              {.name = "remove",
               .summary = "Remove indexes, by build id or by the files that they were made from",
               .operands = "ID_OR_PATH...",
               .options = {Id::store},
               .execute = execute_remove},
              serve_command(),
          }};
}

}  // namespace bt::cli
