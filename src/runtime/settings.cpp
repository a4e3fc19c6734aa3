#include "runtime/settings.hpp"

#include <algorithm>

#include "options/lsan.hpp"
#include "options/selection.hpp"
#include "os/vector.hpp"

namespace bt::runtime {

namespace {

std::optional<options::Error> read_lsan_options(std::string_view text, Settings& read) {
  const auto number = [&](std::string_view key) { return os::to_number(options::lsan_value(text, key).value_or("")); };
  for (const std::string_view key : {"malloc_context_size", "exitcode"}) {
    if (options::lsan_value(text, key) && !number(key))
      return options::Error{options::lsan_variable, ": ", key, " takes a number"};
  }
  // The sanitizer counts malloc's own frame.
  if (const auto size = number("malloc_context_size"))
    read.depth = std::clamp<std::size_t>(*size, 2, options::max_depth + 1) - 1;
  if (const auto code = number("exitcode")) read.exit_code = static_cast<int>(*code & 0xff);
  read.detect_leaks = options::lsan_switch(text, "detect_leaks").value_or(true);
  return std::nullopt;
}

}  // namespace

std::optional<options::Error> read_settings(std::string_view text, std::string_view lsan_text, bool has_own_rules,
                                            std::span<const std::string_view> program, Settings& read) {
  using options::Id;
  bool matches_stacks = has_own_rules || options::lsan_value(lsan_text, "suppressions").has_value();
  read.free_depth = options::fallback(Id::free_depth).number;
  read.quarantine = options::fallback(Id::quarantine).number;
  read.guard_alignment = alignof(std::max_align_t);

  if (const std::optional<options::Error> error = read_lsan_options(lsan_text, read)) return error;

  os::Vector<char> words;
  if (!words.append(text.data(), text.size()) || !words.push_back('\0')) return options::Error{"out of memory"};
  std::optional<bool> chosen;
  bool skipped = false;
  options::Parser parser(words);
  while (const std::optional<options::Setting> setting = parser.next()) {
    const auto names_program = [&] {
      return std::ranges::any_of(program, [&](std::string_view name) { return options::matches(setting->text, name); });
    };
    read.names_files |= setting->option->kind == options::Kind::input || setting->option->kind == options::Kind::output;
    switch (setting->option->id) {
      case Id::suppressions:
      case Id::baseline:
      case Id::write_baseline:
        matches_stacks = true;
        break;
      case Id::record_only:
        matches_stacks = read.judges_tests = true;
        break;
      case Id::log_file:
        read.judges_tests |= options::is_memcheck_log(setting->text);
        break;
      case Id::depth:
        read.depth = setting->number;
        break;
      case Id::free_depth:
        read.free_depth = setting->number;
        break;
      case Id::sample:
        read.sample_interval = setting->number;
        break;
      case Id::unwinder:
        read.precise_unwinder = setting->text == "precise";
        break;
      case Id::allocator:
        read.allocator = setting->text == "slabs"      ? Settings::Allocator::slabs
                         : setting->text == "system"   ? Settings::Allocator::system
                         : setting->text == "mimalloc" ? Settings::Allocator::mimalloc
                                                       : Settings::Allocator::automatic;
        break;
      case Id::quarantine:
        read.quarantine = setting->number;
        break;
      case Id::fill:
        read.fill = setting->text == "junk" ? heap::Fill::junk : heap::Fill::zero;
        break;
      case Id::guard:
        read.guard = true;
        break;
      case Id::guard_alignment:
        read.guard = true;
        read.guard_alignment = os::to_number(setting->text).value_or(read.guard_alignment);
        break;
      case Id::guard_memory:
        read.guard = true;
        read.guard_memory = setting->number;
        break;
      case Id::track:
        read.tracked_resources |= setting->number;
        break;
      case Id::profile:
        read.profile = true;
        break;
      case Id::fail_on_reachable:
        read.fail_on_reachable = read.list_reachable = true;
        break;
      case Id::abort_on_error:
        read.abort_on_bad_free = read.abort_on_heap_error = true;
        break;
      case Id::abort_on_bad_free:
        read.abort_on_bad_free = true;
        break;
      case Id::exit_code:
        read.exit_code = static_cast<int>(setting->number);
        break;
      case Id::only:
        chosen = chosen.value_or(false) || names_program();
        break;
      case Id::skip:
        skipped = skipped || names_program();
        break;
      // A snapshot that is kept may be asked for its reachable blocks later.
      case Id::snapshot_dir:
      case Id::html:
      case Id::pprof:
      case Id::reachable:
        read.list_reachable = true;
        break;
      default:
        break;
    }
  }
  // LeakSanitizer's rules were written for stacks of 30 frames. A baseline has to see past the frames that unoptimised
  // templates take up.
  if (read.depth == 0) read.depth = matches_stacks ? 32 : options::fallback(Id::depth).number;
  constexpr std::size_t small_pool = 4 << 20;
  if (read.guard_memory == 0)
    read.guard_memory = read.sample_interval != 0 ? small_pool : options::fallback(Id::guard_memory).number;
  read.selected = chosen.value_or(true) && !skipped;
  if (parser.error()) return options::Error{options::options_variable, ": ", parser.error()->message()};
  return std::nullopt;
}

}  // namespace bt::runtime
