// Two threads record stacks while a third looks for one. The inlines follow their namesakes in src/capture.
//
// Whoever comes upon a stack, an index or a table of guesses must see it whole, a bucket must lie inside its table, and
// no stack may be added twice. The stacks, 1 and 2, have the same hash and the same bucket. The index grows for the
// second to be added, and the guesses grow after the first insertion.

#define THREADS 3

#define MUTEX 0
#define INDEX 1  // None, the first or the second. Each has as many cells as its number.
#define CELL(index, at) (1 + index + at)
#define WAY(table, way) (5 + 2 * table + way)
#define MOVED_BY 9
#define ADDED_BUCKETS 10
#define ATOMICS 11
#define STACK(id) (10 + id)  // Its fields, its frames and its place in `stacks_`.
#define INDEX_FIELDS(index) (12 + index)
#define TABLE(table) (15 + table)
#define ARENA 17  // And all else that the mutex guards.

#include "memory.pml"

byte added  // A bit for each stack.
bool has_inserted

#define LOCALS byte seen, index, table, at; bool found

inline find() {
  load(INDEX, index, load_index)
  at = 0
  do
  :: at < index && !found ->
    read(INDEX_FIELDS(index))
    load(CELL(index, at), seen, load_cell)
    if
    :: seen != 0 -> read(STACK(seen)); found = (seen == wanted); at++
    :: else -> break
    fi
  :: else -> break
  od
  index = 0; at = 0; seen = 0
}

// An index is filled before it is published, so `place` and a store come to the same there.
inline make_room_in_index() {
  load(INDEX, index, RELAXED)
  index++
  use(INDEX_FIELDS(index))
  if
  :: index == 2 -> load(CELL(1, 0), seen, RELAXED); store(CELL(2, 0), seen, place)
  :: else
  fi
  store(INDEX, index, store_index)
}

inline add() {
  assert(!(added & wanted))
  added = added | wanted
  use(STACK(wanted))
  modify(CELL(index, index - 1), seen, wanted, place)
  assert(seen == 0)
  index = 0
}

inline intern() {
  find()
  if
  :: !found ->
    wait_for_lock(MUTEX, seen, lock)
    use(ARENA)
    find()
    if
    :: !found -> make_room_in_index(); add()
    :: else
    fi
    modify(MUTEX, seen, false, unlock)
  :: else
  fi
  seen = 0; found = false
}

inline bucket() {
  load(ADDED_BUCKETS, seen, load_size)
  load(MOVED_BY, table, load_table)
  assert(seen <= table)
  read(TABLE(table))
  seen = 0
}

inline guess() {
  bucket()
  do
  :: at < 2 && !found ->
    load(WAY(table, at), seen, load_guess)
    if
    :: seen != 0 -> read(STACK(seen)); found = (seen == wanted); at++
    :: else -> break
    fi
  :: else -> break
  od
  table = 0; at = 0; seen = 0
}

inline insert_first() {
  bucket()
  load(WAY(table, 0), seen, move_guess_from)
  store(WAY(table, 1), seen, move_guess_to)
  seen = 0
  store(WAY(table, 0), wanted, store_guess)
  table = 0
  if
  :: !has_inserted ->
    has_inserted = true
    use(TABLE(1))
    store(MOVED_BY, 1, store_table)
    store(ADDED_BUCKETS, 1, store_size)
  :: else
  fi
}

// It may come upon its stack again at another height, and so insert it twice.
proctype recorder(byte me, wanted; bool inserts_twice) {
  LOCALS
  atomic {
    guess()
    if
    :: !found -> intern(); insert_first(); if :: inserts_twice -> insert_first() :: else fi
    :: else
    fi
    found = false; own_view = 0
  }
}

// It wants a stack that is not there, and so looks at all that are.
proctype searcher(byte me, wanted) {
  LOCALS
  atomic {
    if
    :: guess()
    :: find()
    fi
    own_view = 0
  }
}

init {
  atomic {
    choose_weakening()
    run searcher(0, 3)
    run recorder(1, 1, false)
    if
    :: run recorder(2, 1, false)
    :: run recorder(2, 2, true)
    fi
  }
}
