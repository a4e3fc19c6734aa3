#pragma once

#include "snapshot/snapshot.hpp"

namespace bt::snapshot::test {

/// What version-1.snapshot holds: a value in every field of that version. Neither may change.
inline Snapshot version_1_example() {
  return {
      .process = {.event = Event::ended,
                  .time = 1'700'000'000'123'456'789,
                  .pid = 4711,
                  .parent_pid = 4710,
                  .pid_namespace = 4'026'532'001,
                  .descendant = true,
                  .executable = "/opt/app/server",
                  .command = {"server", "", "--port=80"},
                  .directory = "/opt/app",
                  .exit_code = 0,
                  .signal = 11,
                  .crash = StackIndex{1},
                  .unchecked = Unchecked::hidden_roots,
                  .suppressions = "leak:libfontconfig\n"},
      .totals = {.reachable = {1000, 2}, .reachable_listed = true},
      .modules = {{"/opt/app/server", "3f2a91c0"}, {"/opt/app/plugin.so", ""}},
      .stacks = {{.frames = {{ModuleIndex{0}, 0x1189}, {ModuleIndex{1}, 0x2040}}},
                 {.frames = {{std::nullopt, 0x7f00'0000'1000}}, .truncated = true},
                 {}},
      .roots = {{RootKind::global, {ModuleIndex{0}, 0x4010}, ""}, {RootKind::tls, {}, "worker"}},
      .groups = {{Reachability::leaked, {}, {}, StackIndex{0}, Allocator::new_object, 16, {96, 3}},
                 {Reachability::leaked, GroupIndex{0}, {}, StackIndex{1}, Allocator::calloc, 16, {18, 4}},
                 {Reachability::reachable, {}, RootIndex{1}, StackIndex{2}, Allocator::aligned_alloc, 64, {1000, 2}},
                 {Reachability::ignored, {}, {}, StackIndex{0}, Allocator::resource, 8, {5, 1}}},
      .bad_frees = {{.serial = 7,
                     .kind = BadFreeKind::mismatched_size,
                     .count = 2,
                     .address = 0x5555'0000'0018,
                     .deallocator = Deallocator::delete_array,
                     .claimed_size = 24,
                     .claimed_alignment = 32,
                     .aborted = true,
                     .thread_id = 4712,
                     .thread_name = "worker",
                     .stack = StackIndex{1},
                     .block_address = 0x5555'0000'0010,
                     .size = 40,
                     .alignment = 16,
                     .allocator = Allocator::new_array,
                     .allocated = StackIndex{0},
                     .freed = StackIndex{2}}},
      .notes = {{"example", "A note."}},
  };
}

}  // namespace bt::snapshot::test
