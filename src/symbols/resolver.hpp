#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbols/source.hpp"

namespace bt::symbols {

/// `code` and `data` are always as long as the query's, and in its order.
struct Answer {
  std::vector<InlineChain> code;
  std::vector<std::optional<Variable>> data;
  std::string warning;  ///< One line that names the file and says why names are missing; or empty.
  bool found = false;   ///< Some source has the module.
  std::string advice;   ///< What to install for better names. Only the first answer that needs it has it.
};

/// Turns addresses into names. A module is opened once, by the first source that has it, and stays open, so memory
/// grows with the code that is asked about and not with the number of questions. Safe across threads.
///
///     Resolver resolver(file_source(debug_dirs));
///     std::vector<Answer> answers = resolver.resolve_all(queries);
class Resolver {
 public:
  explicit Resolver(std::unique_ptr<Source> source);
  explicit Resolver(std::vector<std::unique_ptr<Source>> sources);

  /// Answers on the calling thread. Bad symbols give a warning, never an exception.
  Answer resolve(const Query& query);

  /// One answer for each query, in order. Modules are resolved in parallel, on threads that end before this returns.
  std::vector<Answer> resolve_all(std::span<const Query> queries);

 private:
  struct OpenModule {
    std::mutex mutex;
    bool searched = false;
    std::unique_ptr<ModuleSymbols> symbols;
    Problems problems;
  };

  Answer answer_expected(const Query& query);
  OpenModule& entry_for(const Module& module);
  std::unique_ptr<ModuleSymbols> search(const Module& module, Problems& problems);

  std::vector<std::unique_ptr<Source>> sources_;
  std::mutex modules_mutex_;
  std::map<Module, OpenModule> modules_;
  std::atomic<bool> advised_ = false;
};

}  // namespace bt::symbols
