// What --store, --debug-dir and the environment mean, for every command that resolves.
#pragma once

#include <cstdint>
#include <memory>

#include "cli/command_line/settings.hpp"
#include "store/directory_store.hpp"
#include "symbols/resolver.hpp"

namespace bt::cli {

/// Whether large debug files are indexed for next time, by a process that starts when the resolver ends.
enum class Caching : std::uint8_t { in_background, off };

/// Looks in the stores, and then for debug files.
symbols::Resolver make_resolver(const Settings& settings, Caching caching = Caching::in_background);

symbols::Places places_of(const Settings& settings);

/// What --store names, or else the directory of the user's own store. Throws if there is neither.
std::string store_location(const Settings& settings);
std::shared_ptr<store::Store> chosen_store(const Settings& settings);

/// The indexes that are made in the background. Null if the user has no directory for caches.
std::shared_ptr<store::DirectoryStore> index_cache();

}  // namespace bt::cli
