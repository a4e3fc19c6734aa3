// C++'s relaxed, acquire and release, for Spin, whose own memory is sequentially consistent.
//
// A model numbers its locations from 0: up to 11 ATOMICS, and then the plain ones, below 20. An atomic keeps its last
// three writes. Each thread has a view, which says what writes do not happen before it yet, and a load may return any
// write that the view has not left behind. A release attaches the writer's view, and an acquire takes that in.
//
// The calling thread's number is in `me`.

#define RELAXED 0
#define ACQUIRE 1
#define RELEASE 2
#define ACQ_REL 3
#define SEQ_CST ACQ_REL  // Weaker than the real thing, so nothing that is proved leans on the total order.

// `check` defines each order that it has read from the source as ORDER(its row, what it says).
#define ORDER(row, order) (row == weakened / 4 -> order & ~(weakened % 4) : order)
hidden int weakened;
inline choose_weakening() { c_code { weakened = atoi(getenv("WEAKENED")); } }

// A view has a bit for each write that it lacks.
#define LAST(at) (1 << (at))
#define LAST_BUT_ONE(at) ((at) < ATOMICS -> 1 << (20 + (at)) : 0)
#define KNOWS_NOTHING 2147483647
#define WRITE(at, age) (3 * (at) + (age))
#define THREAD(number) (3 * ATOMICS + (number))

byte value[3 * ATOMICS];
int view[THREAD(THREADS)];  // Those of the writes, and then those of the threads.
hidden int each, attached, age;

#define own_view view[THREAD(me)]
#define latest(at) value[WRITE(at, 0)]

inline outdate_other_views(at) {
  for (each : 0 .. THREAD(THREADS) - 1) {
    view[each] = view[each] | LAST(at) | (view[each] & LAST(at) -> LAST_BUT_ONE(at) : 0)
  }
  own_view = own_view & ~(LAST(at) | LAST_BUT_ONE(at))
}

// `inherited` is the view of the release sequence that this write goes on with.
inline append(at, written, order, inherited) {
  outdate_other_views(at)
  attached = inherited & (order & RELEASE -> own_view : KNOWS_NOTHING)
  value[WRITE(at, 2)] = value[WRITE(at, 1)]; view[WRITE(at, 2)] = view[WRITE(at, 1)]
  value[WRITE(at, 1)] = value[WRITE(at, 0)]; view[WRITE(at, 1)] = view[WRITE(at, 0)]
  value[WRITE(at, 0)] = written; view[WRITE(at, 0)] = attached
}

inline observe(at, result, order) {
  result = value[WRITE(at, age)]
  own_view = own_view & (order & ACQUIRE -> view[WRITE(at, age)] : KNOWS_NOTHING)
  own_view = own_view & ~((age == 0 -> LAST(at) : 0) | (age <= 1 -> LAST_BUT_ONE(at) : 0))
}

// A thread's body is one `atomic`, which it leaves only here, before each atomic operation. All threads wait for
// `timeout`, and then any one goes on. Plain accesses need no turns of their own, since a race shows in the views.
#define take_turns timeout

inline load(at, result, order) {
  take_turns;
  if
  :: age = 0
  :: own_view & LAST(at) -> age = 1
  :: own_view & LAST_BUT_ONE(at) -> age = 2
  fi
  d_step { observe(at, result, order) }
}

inline store(at, written, order) {
  take_turns;
  d_step { append(at, written, order, KNOWS_NOTHING) }
}

// Any read-modify-write. `written` may mention `result`.
inline modify(at, result, written, order) {
  take_turns;
  d_step { age = 0; observe(at, result, order); append(at, written, order, view[WRITE(at, 0)]) }
}

// A compare-and-swap from 0 to 1, which is tried until it succeeds.
inline wait_for_lock(at, result, order) {
  take_turns && !latest(at);
  d_step { age = 0; observe(at, result, order); append(at, true, order, view[WRITE(at, 0)]) }
}

// A plain read of what is written once, and any access to what one thread at a time may use. Each fails on a data race.
inline read(at) { assert(!(own_view & LAST(at))) }
inline use(at) { d_step { read(at); outdate_other_views(at); skip } }
