#include "runtime/environment.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "capture/module_list.hpp"
#include "options/lsan.hpp"
#include "options/table.hpp"
#include "os/glibc/exports.hpp"
#include "os/proc.hpp"
#include "runtime/process.hpp"

namespace bt::runtime {
namespace {

constexpr std::string_view preload_variable = "LD_PRELOAD";
constexpr std::string_view preload_separators = ": ";
/// The reporter gets these and no others.
constexpr auto reporter_variables = std::to_array<std::string_view>(
    {options::options_variable, options::lsan_variable, "HOME", "XDG_CACHE_HOME", "TMPDIR", "NO_COLOR", "TERM",
     "DEBUGINFOD_URLS", "SSL_CERT_FILE", "BACKTRACK_TOKEN", "BACKTRACK_TOKEN_FILE", "BACKTRACK_REDIS_PASSWORD",
     "BACKTRACK_REDIS_PASSWORD_FILE"});
constexpr auto own_variables = std::to_array<std::string_view>(
    {preload_variable, options::journal_variable, "G_SLICE", "PYTHONMALLOC", "MALLOC_PERTURB_"});
constexpr auto variables = [] {
  std::array<std::string_view, reporter_variables.size() + own_variables.size()> all;
  std::ranges::copy(own_variables, std::ranges::copy(reporter_variables, all.begin()).out);
  return all;
}();

constinit std::array<std::string_view, variables.size()> entries_at_start{};
constinit std::string_view own_path;
constinit bool preloaded = false;
constinit bool inherited = false;

/// `NAME=value`, or null.
const char* entry_at_start(std::string_view name) {
  return entries_at_start[static_cast<std::size_t>(std::ranges::find(variables, name) - variables.begin())].data();
}

std::optional<std::string_view> value_of(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && os::take_until(entry, "=") == name ? std::optional(entry) : std::nullopt;
}

std::optional<std::string_view> find_variable(char* const* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (**environment != name[0]) continue;
    if (const std::optional<std::string_view> value = value_of(*environment, name)) return value;
  }
  return std::nullopt;
}

/// The element of an LD_PRELOAD list that names this library.
std::optional<std::string_view> find_ourselves(std::string_view list) {
  while (!list.empty()) {
    const std::string_view element = os::take_until(list, preload_separators);
    if (os::file_name(element) == os::file_name(own_path)) return element;
  }
  return std::nullopt;
}

bool parent_was_preloaded() {
  const os::Digits parent(static_cast<std::uint64_t>(os::call(SYS_getppid)));
  const os::Text environment = os::open_in_proc(os::Text{parent, "/environ"}).read_all();
  for (std::string_view rest = environment; !rest.empty();) {
    if (const auto list = value_of(os::take_until(rest, {"\0", 1}), preload_variable))
      return find_ourselves(*list).has_value();
  }
  return false;
}

}  // namespace

void remember_environment() {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (const auto value = find_variable(glibc::initial_environment(), variables[i])) {
      entries_at_start[i] = keep_text({value->data() - variables[i].size() - 1, value->end()});
    }
  }
  own_path = keep_text(os::absolute(glibc::own_image()->l_name));
  preloaded = find_ourselves(variable_at_start(preload_variable)).has_value();
  inherited = preloaded && variable_at_start(options::journal_variable).empty() && parent_was_preloaded();
}

os::Vector<const char*> reporter_environment() {
  os::Vector<const char*> entries;
  for (const std::string_view name : reporter_variables) {
    if (const char* entry = entry_at_start(name)) entries.push_back(entry);
  }
  entries.push_back(nullptr);
  return entries;
}

std::string_view variable_at_start(std::string_view name) {
  const char* entry = entry_at_start(name);
  return entry != nullptr ? entry + name.size() + 1 : "";
}

const char* preload_path() { return own_path.begin(); }
bool was_preloaded() { return preloaded; }
bool inherited_the_preload() { return inherited; }

/// Calls `visit` with the name of each variable to set, and the pieces of its new value.
void ChildEnvironment::for_each_change(auto&& visit) const {
  using Pieces = std::initializer_list<std::string_view>;
  const auto put_in_front = [&](std::string_view name, std::string_view element, std::string_view list) {
    visit(name, Pieces{element, list.empty() ? "" : ":", list});
  };

  const std::string_view list = find_variable(given_, preload_variable).value_or("");
  const std::optional<std::string_view> ours = find_ourselves(list);
  if (!can_load_) {
    if (ours) visit(preload_variable, Pieces{{list.begin(), ours->begin()}, {ours->end(), list.end()}});
    return;
  }
  if (!ours) {
    put_in_front(preload_variable, own_path, list);
  } else if (*ours != own_path && ours->find('/') != std::string_view::npos && !ours->starts_with('/')) {
    visit(preload_variable, Pieces{{list.begin(), ours->begin()}, own_path, {ours->end(), list.end()}});
  }
  for (const std::string_view name : Pieces{options::journal_variable, options::options_variable, "G_SLICE"}) {
    if (entry_at_start(name) != nullptr && !find_variable(given_, name)) visit(name, Pieces{variable_at_start(name)});
  }
  // Without this, AddressSanitizer refuses to start behind a preload.
  constexpr std::string_view tolerance = "verify_asan_link_order=0";
  const std::string_view asan = find_variable(given_, "ASAN_OPTIONS").value_or("");
  if (asan.find(tolerance) == std::string_view::npos) put_in_front("ASAN_OPTIONS", tolerance, asan);
}

ChildEnvironment::ChildEnvironment(char* const* given, bool can_load) : given_(given), can_load_(can_load) {
  const std::string_view journal = variable_at_start(options::journal_variable);
  for_another_run_ = find_variable(given, options::journal_variable).value_or(journal) != journal;
  if (!preloaded || for_another_run_) return;

  while (given != nullptr && given[count_] != nullptr) ++count_;
  words_needed_ = count_ + 1;
  for_each_change([&](std::string_view name, std::initializer_list<std::string_view> pieces) {
    std::size_t size = name.size() + sizeof "=";
    for (const std::string_view piece : pieces) size += piece.size();
    words_needed_ += 2 + size / sizeof(char*);
    needs_changes_ = true;
  });
}

/// The pointers fill `room` from the front, and the new texts from the back.
char* const* ChildEnvironment::build(std::span<char*> room) const {
  char** end = std::copy_n(given_, count_, room.data());
  char* texts = reinterpret_cast<char*>(room.data() + room.size());
  for_each_change([&](std::string_view name, std::initializer_list<std::string_view> pieces) {
    end = std::remove_if(room.data(), end, [&](const char* entry) { return value_of(entry, name).has_value(); });
    *--texts = '\0';
    for (const auto* piece = pieces.end(); piece-- != pieces.begin();)
      texts = std::ranges::copy_backward(*piece, texts).out;
    *--texts = '=';
    *end++ = texts = std::ranges::copy_backward(name, texts).out;
  });
  *end = nullptr;
  return room.data();
}

os::Text ChildEnvironment::as_shell_commands() const {
  os::Text commands;
  for_each_change([&](std::string_view name, std::initializer_list<std::string_view> pieces) {
    commands.append({"export ", name, "=", shell_quoted(os::Text(pieces)), "; "});
  });
  return commands;
}

os::Text shell_quoted(std::string_view word) {
  os::Text quoted{"'"};
  for (const char& letter : word) quoted.append({letter == '\'' ? "'\\''" : std::string_view(&letter, 1)});
  quoted.append({"'"});
  return quoted;
}

}  // namespace bt::runtime
