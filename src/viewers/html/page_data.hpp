#pragma once

#include <string>

#include "report/model/report.hpp"

namespace bt::viewers::html {

/// The JSON that the page's scripts read, and nobody else. Its verdict and its sentences are the text report's own.
std::string page_data(const report::Report& report);

}  // namespace bt::viewers::html
