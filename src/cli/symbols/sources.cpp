#include "cli/symbols/sources.hpp"

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "cli/network.hpp"
#include "cli/symbols/background_indexer.hpp"
#include "store/debuginfod.hpp"
#include "store/layered_source.hpp"

namespace bt::cli {
namespace {

constexpr std::uint64_t index_cache_capacity = 1 << 30;

/// By the XDG rules, which ignore a relative path.
std::optional<std::filesystem::path> in_cache_home(std::string_view name) {
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "backtrack"), {"HOME", ".cache/backtrack"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value == '/') return std::filesystem::path(value) / below / name;
  }
  return std::nullopt;
}

std::shared_ptr<store::Store> own_store() {
  const auto directory = in_cache_home("symbols");
  return directory ? std::make_shared<store::DirectoryStore>(*directory) : nullptr;
}

}  // namespace

std::shared_ptr<store::DirectoryStore> index_cache() {
  const auto directory = in_cache_home("cache");
  return directory ? std::make_shared<store::DirectoryStore>(*directory, index_cache_capacity) : nullptr;
}

std::string store_location(const Settings& settings) {
  if (const auto location = settings.text(options::Id::store)) return *location;
  if (const auto own = in_cache_home("symbols")) return *own;
  throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is an absolute path, so name a directory with --store");
}

std::shared_ptr<store::Store> chosen_store(const Settings& settings) {
  const std::string location = store_location(settings);
  if (settings.has(options::Id::store) && store::is_url(location)) return network().open_store(location);
  return std::make_shared<store::DirectoryStore>(location);
}

symbols::Places places_of(const Settings& settings) {
  return store::places_with_debuginfod(settings.texts(options::Id::debug_dir));
}

symbols::Resolver make_resolver(const Settings& settings, Caching caching) {
  store::Layers layers{.places = places_of(settings)};
  if (settings.has(options::Id::store)) layers.stores.push_back(chosen_store(settings));
  if (const auto cache = index_cache()) {
    layers.stores.insert(layers.stores.end(), {own_store(), cache});
    if (caching == Caching::in_background) {
      const auto indexer = std::make_shared<BackgroundIndexer>(cache->directory(), layers.places.debug_dirs);
      layers.on_large_file = [indexer](const std::string& path) { indexer->add(path); };
    }
  }
  return symbols::Resolver(store::layered_source(std::move(layers)));
}

}  // namespace bt::cli
