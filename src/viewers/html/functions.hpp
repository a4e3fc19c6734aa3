#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/model/origin.hpp"

namespace bt::viewers::html {

/// Numbers functions, for the flame graph to merge frames by. All lines of a function have one number, in whichever
/// program it is. Static functions that share a name do not.
class Functions {
 public:
  std::size_t number_of(const report::Call& call);

 private:
  std::string identity_of(const report::Call& call);
  std::size_t overload_of(const report::Frame& frame);

  std::unordered_map<std::string, std::size_t> numbers_;
  std::unordered_map<std::string, std::vector<std::string>> overloads_;  ///< The symbols of a name in a file.
};

}  // namespace bt::viewers::html
