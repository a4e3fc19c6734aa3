// One slab of two slots passes between threads. The inlines follow the functions of their names in src/heap/slabs.
//
// No two threads may use a block's bytes, the slab's private part, its link or a cursor in a race, and none may go into
// a LocalSlabs that it has not seen built. A slot has one block at a time, the slab is in one inbox at a time, and a
// sweep finds every free whose count has been collected.
//
// `used` and the clock only say when to look. Here every free leads to a sweep, and the quarantine may end at any time.

#define THREADS 3
// There are two LocalSlabs. The first is there from the start, and a thread builds the second.
#define NOBODY 0
#define FIRST 1
#define SECOND 2

#define ENTRY(slot) (slot)
#define INBOX(slabs) (1 + slabs)
#define LOCKED(slabs) (3 + slabs)
#define OWNER 6
#define REMOTE_FREES 7  // A bit for each slot, in place of their count.
#define FIRST_IS_ABANDONED 8
#define POOL_MUTEX 9
#define ATOMICS 10
#define BYTES(slot) (10 + slot)
#define CURSOR(slabs) (11 + slabs)
#define BUILT(slabs) (13 + slabs)
#define PRIVATE_PART 16
#define NEXT_IN_INBOX 17

#include "memory.pml"

// Entries. The program starts with an early block in each slot.
#define EARLY 0
#define FREED 1
#define LATE 2

mtype = { in_use, quarantined, reusing, pooled }
mtype stage = in_use
byte swept, cursor[3]  // A bit for each slot.

#define LOCALS byte seen, slot, owner, counted, target; bool is_locked

inline try_lock(slabs) { modify(LOCKED(slabs), is_locked, true, lock_slabs); is_locked = !is_locked }

inline count_remote_frees(slots) {
  modify(REMOTE_FREES, seen, seen | slots, count_frees)
  if
  :: seen == 0 ->
    load(OWNER, target, owner_for_inbox)
    if
    :: target == NOBODY -> store(REMOTE_FREES, 0, drop_count)
    :: else ->
      read(BUILT(target))
      use(NEXT_IN_INBOX)
      modify(INBOX(target), seen, true, push_to_inbox)
      assert(!seen && !latest(INBOX(FIRST + SECOND - target)))
    fi
  :: else
  fi
  seen = 0; target = 0
}

inline sweep() {
  swept = 0
  for (slot : 0 .. 1) {
    load(ENTRY(slot), seen, sweep_entry)
    assert(seen != EARLY || !(counted & 1 << slot))
    swept = swept | (seen == FREED) << slot
  }
  stage = quarantined
}

inline give_back() {
  use(BYTES(0)); use(BYTES(1))  // The poison is checked.
  wait_for_lock(POOL_MUTEX, seen, lock_pool)
  store(OWNER, NOBODY, RELAXED)
  use(PRIVATE_PART); stage = pooled
  store(POOL_MUTEX, false, unlock_pool)
}

inline collect(slabs) {
  load(INBOX(slabs), seen, RELAXED)
  if
  :: seen -> modify(INBOX(slabs), seen, false, empty_inbox)
  :: else
  fi
  if
  :: seen ->
    use(NEXT_IN_INBOX)
    modify(REMOTE_FREES, counted, 0, collect_count)
    load(OWNER, seen, RELAXED)
    if
    :: seen != slabs -> count_remote_frees(counted)
    :: else ->
      use(PRIVATE_PART)
      assert(stage != pooled)
      if
      :: stage != reusing -> sweep(); if :: swept == 3 -> give_back() :: true fi
      :: else
      fi
    fi
  :: else
  fi
  seen = 0; slot = 0; counted = 0
}

inline collect_for(slabs) {
  try_lock(slabs)
  if
  :: is_locked -> collect(slabs); store(LOCKED(slabs), false, unlock_slabs)
  :: else
  fi
  is_locked = false
}

// With the cursor empty. An owner knows from its own queues whether it has the slab, and `latest` stands for those.
inline refill(slabs) {
  if
  :: latest(OWNER) == slabs ->
    use(PRIVATE_PART)
    if
    :: stage == quarantined -> stage = reusing; cursor[slabs] = swept
    :: else -> stage = in_use
    fi
  :: latest(OWNER) != slabs ->
    wait_for_lock(POOL_MUTEX, seen, lock_pool)
    if
    :: stage == pooled ->
      use(PRIVATE_PART); stage = reusing
      store(POOL_MUTEX, false, unlock_pool)
      store(OWNER, slabs, set_owner)
      use(PRIVATE_PART); cursor[slabs] = 3
    :: else -> store(POOL_MUTEX, false, unlock_pool)
    fi
  :: true  // The pool is busy, or the quarantine is not over.
  fi
}

// Leaves the block's slot in `block`, or 2 if there is none.
inline allocate(slabs, block) {
  use(CURSOR(slabs))
  if
  :: cursor[slabs] == 0 ->
    try_lock(slabs)
    if
    :: is_locked -> refill(slabs); store(LOCKED(slabs), false, unlock_slabs)
    :: else
    fi
  :: else
  fi
  is_locked = false
  block = (cursor[slabs] & 1 -> 0 : (cursor[slabs] & 2 -> 1 : 2))
  if
  :: block != 2 ->
    use(CURSOR(slabs)); cursor[slabs] = cursor[slabs] & ~(1 << block)
    assert(latest(ENTRY(block)) == FREED)
    use(BYTES(block))
    store(ENTRY(block), LATE, RELAXED)  // The source's release is for those who free a wild pointer.
  :: else
  fi
}

inline free_remotely(block) {
  use(BYTES(block))  // The poison.
  modify(ENTRY(block), seen, FREED, free_entry)
  assert(seen != FREED)
  count_remote_frees(1 << block)
}

// It has made both blocks. It collects, asks for another block, and ends.
proctype first_owner(byte me) {
  LOCALS; byte block
  atomic {
    collect_for(FIRST)
    allocate(FIRST, block)
    store(FIRST_IS_ABANDONED, true, abandon)
    block = 0; own_view = 0
  }
}

// It frees both, and then collects for whoever owns the slab, as recycle_remotely does after a batch.
proctype freer(byte me) {
  LOCALS; byte block
  atomic {
    for (block : 0 .. 1) { free_remotely(block) }
    load(OWNER, owner, owner_for_backlog)
    if
    :: owner != NOBODY -> read(BUILT(owner)); collect_for(owner)
    :: else
    fi
    owner = 0; own_view = 0
  }
}

// It adopts the first LocalSlabs or builds the second, and makes a block. It frees that as a signal handler would.
proctype second_owner(byte me) {
  LOCALS; byte block
  atomic {
    modify(FIRST_IS_ABANDONED, seen, false, adopt)
    if
    :: seen -> owner = FIRST
    :: else -> owner = SECOND; use(BUILT(SECOND))
    fi
    seen = 0
    allocate(owner, block)
    if
    :: block != 2 -> free_remotely(block)
    :: else
    fi
    owner = 0; block = 0; own_view = 0
  }
}

init {
  atomic {
    choose_weakening()
    latest(OWNER) = FIRST
    run first_owner(0); run freer(1); run second_owner(2)
  }
}
