#include "library/shadow_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>

#include "os/signals.hpp"
#include "os/system_call.hpp"

namespace bt::library {
namespace {

using capture::StackMemory;
using os::Address;

constexpr std::size_t largest_function = 1 << 20;

/// One real frame. Functions that were inlined into it call the hooks too.
struct Activation {
  Address sp;
  Address entered_at;
  Address returns_to;
  std::uint32_t inlined_depth;  ///< Missed exits leave it too high, which only delays the record's removal.
  bool direct;                  ///< Its return address lay just below the frame of the record before it.
  bool live;                    ///< What the last walk found.

  /// Where its calls return to, unless they pass arguments on the stack. Zero if calls leave that in a register.
  Address last_call() const {
    return os::cpu::call_pushes_return_address ? StackMemory::word_at(sp - sizeof(Address)) : 0;
  }
};

/// Outermost first, so stack pointers fall. Pages are paid for when touched.
struct ShadowStack {
  static constexpr std::size_t capacity = 1 << 19;

  std::size_t size;
  std::array<Activation, capacity> calls;

  Activation* top() { return size == 0 ? nullptr : &calls[size - 1]; }

  void drop_below(Address sp) {
    while (size != 0 && top()->sp < sp) --size;
  }

  /// A signal handler sees a whole record whenever it comes, and may overwrite one that is not counted yet.
  void push(const Activation& call) {
    const std::size_t index = size;
    if (index == capacity) return;
    calls[index] = call;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    size = index + 1;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    calls[index] = call;
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ShadowStack* shadow = nullptr;
constinit pthread_key_t shadow_key = 0;
constinit bool has_shadow_key = false;

[[gnu::constructor]] void unmap_shadows_of_ending_threads() {
  has_shadow_key = pthread_key_create(&shadow_key, [](void* pages) {
                     shadow = nullptr;
                     os::call(SYS_munmap, pages, sizeof(ShadowStack));
                   }) == 0;
}

[[gnu::noinline]] ShadowStack* map_shadow() {
  const long pages = os::call(SYS_mmap, 0, sizeof(ShadowStack), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages < 0) return nullptr;
  shadow = os::pointer_to<ShadowStack>(static_cast<Address>(pages));
  if (has_shadow_key) pthread_setspecific(shadow_key, shadow);
  return shadow;
}

bool is_on_own_stack(Address sp) {
  [[maybe_unused]] const StackMemory finds_the_stack(sp);
  return capture::known_stack.contains(sp);
}

/// The lowest word of `range` that holds `value`, or the range's end.
Address find_word(os::Range range, Address value) {
  while (range.begin < range.end && StackMemory::return_address_at(range.begin) != value)
    range.begin += sizeof(Address);
  return range.begin;
}

/// Where the function around a return address begins, or 0 if it has no unwind tables.
Address function_around(Address return_address) {
  const std::optional<capture::Image> image = capture::Image::containing(return_address - 1);
  const std::optional<capture::Row> row = image ? find_row(*image, return_address - 1) : std::nullopt;
  return row ? row->function : 0;
}

/// As far as unwind tables tell.
bool lies_in(const Activation& call, Address return_address) {
  if (return_address - call.entered_at >= largest_function) return false;
  const Address function = function_around(return_address);
  return function != 0 && function == function_around(call.entered_at);
}

/// Finds where the last calls of records return to, from the innermost record outward.
class LastCalls {
 public:
  explicit LastCalls(os::cpu::Caller caller) : frame_record_(caller.fp), floor_(caller.sp) {}

  /// Where a call leaves no trace in its caller's frame, the highest frame record below that tells. It is the callee's
  /// if that has one. Zero if none is left since the last `claim`.
  Address of(const Activation& call) {
    if constexpr (os::cpu::call_pushes_return_address) return call.last_call();
    const auto is_own = [](Address address) { return capture::known_stack.contains(address); };
    // The first records may lie on a signal stack, which can be anywhere.
    while ((is_own(frame_record_) ? frame_record_ < call.sp && (floor_ <= frame_record_ || !is_own(floor_))
                                  : floor_ <= frame_record_ && !is_own(floor_)) &&
           memory_.can_read({frame_record_, frame_record_ + os::cpu::frame_record_size})) {
      last_ = StackMemory::return_address_at(frame_record_ + sizeof(Address));
      floor_ = frame_record_ + 1;
      frame_record_ = StackMemory::word_at(frame_record_);
    }
    return last_;
  }

  void claim() { last_ = 0; }

 private:
  Address frame_record_;
  Address floor_;
  Address last_ = 0;
  StackMemory memory_{floor_};
};

/// Where a later call does not overwrite an earlier one's return address, this finds the records whose callers are in
/// another call by now.
void mark_displaced(std::span<Activation> calls, os::cpu::Caller innermost) {
  LastCalls last_calls(innermost);
  for (Activation& call : calls) call.live = true;
  for (std::size_t index = calls.size(); index-- > 0;) {
    const Address last_call = last_calls.of(calls[index]);
    const Address expected = index + 1 < calls.size() ? calls[index + 1].returns_to : innermost.pc;
    if (last_call != expected && !lies_in(calls[index], last_call)) continue;
    last_calls.claim();
    if (index + 1 < calls.size() && last_call != expected && lies_in(calls[index], expected))
      calls[index + 1].live = false;
  }
}

/// A record is stale if its return address is gone from the stack below its nearest caller that is not.
bool left_its_return_address(const Activation& call, const Activation* live_caller) {
  const Address ceiling = live_caller != nullptr ? live_caller->sp : capture::known_stack.end;
  return find_word({call.sp, ceiling}, call.returns_to) < ceiling;
}

/// Where a call pushes its return address, the next call from the same frame overwrites it.
void mark_live_by_return_slots(std::span<Activation> calls) {
  const Activation* caller = nullptr;
  for (Activation& call : calls) {
    call.live = call.direct ? caller != nullptr && caller->last_call() == call.returns_to
                            : left_its_return_address(call, caller);
    if (call.live) caller = &call;
  }
}

/// Elsewhere it can outlast its call, so a record is also stale if it was displaced, or was called by a stale one.
void mark_live_by_frame_records(std::span<Activation> calls, os::cpu::Caller innermost) {
  mark_displaced(calls, innermost);
  const Activation* caller = nullptr;
  const Activation* previous = nullptr;
  const auto has_stale_caller = [&](const Activation& call) {
    return previous != caller && lies_in(*previous, call.returns_to) &&
           (caller == nullptr || !lies_in(*caller, call.returns_to));
  };
  for (Activation& call : calls) {
    call.live = call.live && !has_stale_caller(call) && left_its_return_address(call, caller);
    if (call.live) caller = &call;
    previous = &call;
  }
}

/// Whether code with no hooks stands between `call` and the frame `inner`, so that `call` is in its last call, to that
/// code. Otherwise `inner` lies in it already, and `last_call` is the same, an argument, or left from an earlier call.
bool calls_past_hooks(const Activation& call, Address last_call, Address inner) {
  return last_call - call.entered_at < std::min(inner - call.entered_at, largest_function) &&
         function_around(inner) != function_around(call.entered_at);
}

/// Whether the hook is called from within the code of `host`. A function that has a frame of its own starts before its
/// hook, and no other function's entry lies between the two.
bool is_inlined(const Activation& host, const backtrack::detail::Hook& hook) {
  const bool has_own_code = hook.function <= hook.pc && (hook.function > host.entered_at || hook.pc <= host.entered_at);
  return host.returns_to == hook.returns_to && !has_own_code;
}

}  // namespace

bool has_shadow_stack() { return shadow != nullptr; }

capture::Walked walk_shadow_stack(os::cpu::Caller caller, std::span<Address> frames) {
  if (shadow == nullptr || frames.empty()) return {0, true};
  frames[0] = caller.pc;
  const bool on_own_stack = is_on_own_stack(caller.sp);
  const bool interrupts_own_stack = !on_own_stack && (os::signal_stack().ss_flags & SS_ONSTACK) != 0;
  if ((!on_own_stack && !interrupts_own_stack) || shadow->size == ShadowStack::capacity) return {1, true};

  std::span calls = std::span(shadow->calls).first(shadow->size);
  while (on_own_stack && !calls.empty() && calls.back().sp < caller.sp) calls = calls.first(calls.size() - 1);
  if (os::cpu::call_pushes_return_address) {
    mark_live_by_return_slots(calls);
  } else {
    mark_live_by_frame_records(calls, caller);
  }

  std::size_t count = 1;
  const auto add = [&](Address frame) {
    if (count == frames.size()) return false;
    frames[count++] = frame;
    return true;
  };
  LastCalls last_calls(caller);
  for (std::size_t index = calls.size(); index-- > 0;) {
    const Activation& call = calls[index];
    if (!call.live) continue;
    const Address last_call = last_calls.of(call);
    if (calls_past_hooks(call, last_call, frames[count - 1]) && !add(last_call)) return {count, true};
    if (!add(call.returns_to)) return {count, true};
  }
  return {count, false};
}

}  // namespace bt::library

void backtrack::detail::enter_function(const Hook& hook) noexcept {
  using namespace bt::library;
  if (!is_on_own_stack(hook.sp)) return;
  ShadowStack* const stack = shadow != nullptr ? shadow : map_shadow();
  if (stack == nullptr) return;

  stack->drop_below(hook.sp);
  Activation* top = stack->top();
  if (top != nullptr && is_inlined(*top, hook)) {
    ++top->inlined_depth;
    return;
  }
  const auto is_direct = [&] { return top != nullptr && top->sp > hook.sp && top->last_call() == hook.returns_to; };
  if (top != nullptr && !is_direct()) {
    // Whatever lies between the hook and the return address is this function's own frame.
    stack->drop_below(find_word({hook.sp, bt::capture::known_stack.end}, hook.returns_to) + 1);
    stack->drop_below(hook.sp + bt::os::cpu::stack_taken_by({hook.function, hook.pc}));
    top = stack->top();
  }
  stack->push({.sp = hook.sp, .entered_at = hook.pc, .returns_to = hook.returns_to, .direct = is_direct()});
}

void backtrack::detail::exit_function(const Hook& hook) noexcept {
  using namespace bt::library;
  if (shadow == nullptr || !is_on_own_stack(hook.sp)) return;
  shadow->drop_below(hook.sp);
  Activation* const top = shadow->top();
  // A function may jump to the hook when its frame is gone. Its record has just been dropped then.
  if (hook.pc == hook.returns_to || top == nullptr || top->sp != hook.sp || top->returns_to != hook.returns_to) return;
  if (top->inlined_depth != 0) {
    --top->inlined_depth;
  } else {
    --shadow->size;
  }
}
