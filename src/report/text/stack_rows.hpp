// Stacks, as rows of the text report.
#pragma once

#include <string>
#include <vector>

#include "report/model/origin.hpp"
#include "report/model/report.hpp"
#include "report/model/source_lines.hpp"
#include "report/text.hpp"
#include "report/text/page.hpp"

namespace bt::report {

/// Says why a stack was taken, and so how it is shown.
enum class StackUse : std::uint8_t {
  call,        ///< Of an allocation or a bad free. Cut by --depth.
  first_free,  ///< Cut by --free-depth.
  crash,       ///< The library code that faulted gets a row too.
};

/// Where blocks were made, in few words.
struct Provenance {
  std::string label;   ///< What a library made them for, or empty if the program called the allocator itself.
  std::string place;   ///< The innermost of the calls that are shown.
  std::string source;  ///< Its line, if that can be read.
  bool has_line = false;
};

class StackRows {
 public:
  StackRows(const Stacks& stacks, const TextStyle& style)
      : stacks_(&stacks), calls_(stacks), full_(style.full), hints_(style.hints) {}

  /// Each row has a function, a place and a source line, or else a remark.
  std::vector<Row> of(StackId id, StackUse use);

  /// One row for each link of a chain, from the root down, under the label `through`.
  std::vector<Row> of(const Chain& chain);

  Provenance provenance(StackId id);
  Calls& calls() { return calls_; }

 private:
  Row row_of(const Call& call, Tone tone);
  std::string place_of(const Call& call) const;
  std::string source_of(const Call& call);

  const Stacks* stacks_;
  Calls calls_;
  SourceLines sources_;
  bool full_;
  Hints hints_;
};

}  // namespace bt::report
