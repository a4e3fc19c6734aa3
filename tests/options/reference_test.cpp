// docs/options.md is made from the table. After changing the table, run this test with BACKTRACK_UPDATE_DOCS=1.
#include <doctest/doctest.h>

#include <cstdlib>
#include <sstream>

#include "options/table.hpp"
#include "support/files.hpp"

namespace bt::options {
namespace {

void write_cell(std::ostream& page, std::string_view text) {
  for (const char c : text) page << (c == '|' ? "\\" : "") << c;
}

void write_table(std::ostream& page, Scope scope) {
  page << "| Option | Meaning | Default |\n|---|---|---|\n";
  for (const Option& entry : table) {
    if (entry.scope != scope) continue;
    page << "| `" << entry.name << (entry.value_name.empty() ? "" : " ");
    write_cell(page, entry.value_name);
    page << "` | ";
    write_cell(page, entry.help);
    page << '.';
    if (entry.kind == Kind::number) page << " From " << entry.least << " to " << entry.most << '.';
    if (entry.repeatable) page << " Repeatable.";
    page << " | " << entry.fallback << " |\n";
  }
}

std::string reference_page() {
  std::ostringstream page;
  page << R"(<!-- Made from src/options/table.hpp by: BACKTRACK_UPDATE_DOCS=1 ctest --preset default -R options -->
# Options

Write `--name value` or `--name=value`, on the command line or in `BACKTRACK_OPTIONS`, which is quoted as in a shell.
The command line wins. Unless an option is repeatable, its last use counts. A size may end in `K`, `M` or `G`. In the
name of any output, `%p` is the pid.

## Runtime options

For `backtrack run`, and for a program that has the preload.

)";
  write_table(page, Scope::runtime);
  page << "\n## Report options\n\nFor those, and for every command that makes a report.\n\n";
  write_table(page, Scope::report);
  return page.str();
}

}  // namespace

TEST_CASE("docs/options.md is current") {
  const std::filesystem::path path = test::source_path("docs/options.md");
  if (std::getenv("BACKTRACK_UPDATE_DOCS") != nullptr) test::write_file(path, reference_page());
  CHECK_MESSAGE((test::read_file(path) == reference_page()), "run this test with BACKTRACK_UPDATE_DOCS=1");
}

}  // namespace bt::options
