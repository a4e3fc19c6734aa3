// The JSON of GET and POST /symbols, and of the service's errors.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.hpp"

namespace bt::store {

std::string entries_to_json(std::span<const Entry> entries);
std::string added_to_json(std::span<const Added> added);
/// Reads either. Throws symbols::Error.
std::vector<Added> added_from_json(std::string_view text);

std::string error_to_json(const std::string& cause);
/// Empty if `text` is anything else, such as a proxy's page.
std::string error_from_json(std::string_view text);

}  // namespace bt::store
