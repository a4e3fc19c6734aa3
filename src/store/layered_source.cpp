#include "store/layered_source.hpp"

#include <algorithm>
#include <utility>

#include "symbols/debug_info.hpp"
#include "symbols/file_source.hpp"
#include "symbols/index/index.hpp"

namespace bt::store {
namespace {

using symbols::Address;
using symbols::Detail;
using symbols::Module;
using symbols::Problems;
using symbols::index::Damaged;

/// A module that was not given a build id is the file at its path, which may well have one.
Module identified(Module module) {
  if (!module.build_id.empty()) return module;
  try {
    if (const auto builds = symbols::builds_in(module.path); builds.size() == 1) {
      module.build_id = builds[0].id;
      module.format = builds[0].format;
    }
  } catch (const symbols::Error&) {
    return module;  // Reading its symbols fails in the same way, and reports it.
  }
  return module;
}

/// The best symbols that the layers have for one module. Damage shows only when its page is read, so any lookup may
/// have to choose again.
class LayeredSymbols final : public symbols::ModuleSymbols {
 public:
  LayeredSymbols(Layers layers, Module module, Problems& problems)
      : layers_(std::move(layers)), module_(std::move(module)) {
    choose(problems);
  }

  bool found() const { return chosen_ != nullptr; }
  Detail detail() const override { return chosen_ ? chosen_->detail() : Detail::exports; }

  std::vector<symbols::InlineChain> find_code(std::span<const Address> addresses, Problems& problems) override {
    return ask(&ModuleSymbols::find_code, addresses, problems);
  }

  std::vector<std::optional<symbols::Variable>> find_data(std::span<const Address> addresses,
                                                          Problems& problems) override {
    return ask(&ModuleSymbols::find_data, addresses, problems);
  }

 private:
  template <class Answers>
  Answers ask(Answers (ModuleSymbols::*find)(std::span<const Address>, Problems&), std::span<const Address> addresses,
              Problems& problems) {
    while (chosen_) {
      try {
        return (*chosen_.*find)(addresses, problems);
      } catch (const Damaged& damage) {
        chosen_.reset();
        mend_or_drop(chosen_store_, damage, problems);
        choose(problems);
      }
    }
    return Answers(addresses.size());
  }

  void choose(Problems& problems) {
    for (const std::shared_ptr<Store>& store : std::vector(layers_.stores)) {
      offer(open_in(store, problems), store);
      if (detail() == Detail::lines) return;
    }

    Problems of_files;
    std::unique_ptr<symbols::DebugInfo> info = symbols::DebugInfo::open(module_, layers_.places, of_files);
    if (chosen_ && (!info || info->build().detail <= std::min(detail(), Detail::some_lines))) return;
    for (const std::string& problem : of_files) symbols::note(problems, problem);
    if (!info) return;
    // With an index that has some lines, another try would most likely give no more.
    if (layers_.on_large_file && detail() < Detail::some_lines && symbols::is_build_id(module_.build_id) &&
        info->dwarf_size() >= least_dwarf_to_index && info->dwarf_size() <= most_dwarf_to_index) {
      layers_.on_large_file(info->entry_path());
    }
    offer(symbols::file_symbols(std::move(info), module_.line_rule), nullptr);
  }

  void offer(std::unique_ptr<ModuleSymbols> symbols, std::shared_ptr<Store> store) {
    if (!symbols || (chosen_ && symbols->detail() <= detail())) return;
    chosen_ = std::move(symbols);
    chosen_store_ = std::move(store);
  }

  std::unique_ptr<ModuleSymbols> open_in(const std::shared_ptr<Store>& store, Problems& problems) {
    while (true) {
      try {
        return store->open(module_, problems);
      } catch (const Damaged& damage) {
        if (!mend_or_drop(store, damage, problems)) return nullptr;
      } catch (const symbols::Error& error) {
        symbols::note(problems, error.what());
        return nullptr;
      }
    }
  }

  /// Each store gets one try.
  bool mend_or_drop(const std::shared_ptr<Store>& store, const Damaged& damage, Problems& problems) {
    if (std::ranges::count(mended_, store) == 0) {
      mended_.push_back(store);
      if (rebuild(*store, damage.made_from()) || rebuild(*store, module_.path)) return true;
    }
    std::erase(layers_.stores, store);
    symbols::note(problems, std::string(damage.what()) + ". Add its debug file again with `backtrack symbols add`");
    return false;
  }

  /// Only from DWARF. A stripped binary must not quietly take the place of lines that were lost.
  bool rebuild(Store& store, const std::string& path) const {
    const Module module{path, module_.build_id, module_.format};
    Problems ignored;
    try {
      if (const auto info = symbols::DebugInfo::open(module, layers_.places, ignored); !info || !info->dwarf()) {
        return false;
      }
      store.add(module, layers_.places);
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  Layers layers_;
  Module module_;
  std::unique_ptr<ModuleSymbols> chosen_;
  std::shared_ptr<Store> chosen_store_;  ///< Null if the files were chosen.
  std::vector<std::shared_ptr<Store>> mended_;
};

class LayeredSource final : public symbols::Source {
 public:
  explicit LayeredSource(Layers layers) : layers_(std::move(layers)) {}

  void expect(std::span<const symbols::Query> queries) override {
    for (const std::shared_ptr<Store>& store : layers_.stores) store->expect(queries);
  }

  std::unique_ptr<symbols::ModuleSymbols> open(const Module& module, Problems& problems) override {
    auto symbols = std::make_unique<LayeredSymbols>(layers_, identified(module), problems);
    return symbols->found() ? std::move(symbols) : nullptr;
  }

 private:
  Layers layers_;
};

}  // namespace

std::unique_ptr<symbols::Source> layered_source(Layers layers) {
  return std::make_unique<LayeredSource>(std::move(layers));
}

}  // namespace bt::store
