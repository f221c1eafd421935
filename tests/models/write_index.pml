/* The held write index. With -DINDEX the GPU follows the write index; without, the doorbell. */
#define PRODUCERS 3
#define PACKETS 5
#define SIZE 2
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define MIN(a, b) ((a) < (b) -> (a) : (b))

/* The queue. A doorbell's value is kept as one past the index that was rung. */
typedef Slot { bool valid; byte packet; bool treated }
Slot ring[SIZE];
byte real_index, read_index, doorbell;

/* The shim. */
byte private_index, published, rung;
bool locked;

#ifdef BROKEN_NO_HORIZON
#define HORIZON MAX(private_index, rung)
#else
#define HORIZON MIN(MAX(private_index, rung), read_index + SIZE)
#endif

#ifdef BROKEN_NO_HEADER_CHECK
#define IS_READY(index) true
#else
#define IS_READY(index) ring[(index) % SIZE].valid
#endif

/* Treats and publishes the run of valid packets, and rings for them. */
inline advance(programs_value) {
    atomic {
#ifndef BROKEN_NO_LOCK
        !locked;
#endif
        locked = true;
        assert(read_index <= published); /* or the shim would take the queue for a raw one */
        rung = MAX(rung, programs_value);
        at = published;
        limit = HORIZON
    };
    do
    :: at < limit && IS_READY(at) ->
        atomic {
            assert(ring[at % SIZE].valid && ring[at % SIZE].packet == at);
            assert(!ring[at % SIZE].treated);
            ring[at % SIZE].treated = true;
            at++
        }
    :: else -> break
    od;
#ifdef BROKEN_PROGRAMS_VALUE
    doorbell = MAX(doorbell, programs_value);
#endif
    if
    :: at > published ->
        published = at;
        real_index = MAX(real_index, at);
        doorbell = MAX(doorbell, at)
    :: else
    fi;
    atomic { locked = false; at = 0; limit = 0 }
}

active [PRODUCERS] proctype producer() {
    byte index, at, limit;

    do
    :: atomic { private_index == PACKETS -> break }
    :: atomic {
        private_index < PACKETS ->
        index = private_index;
        private_index++;
#ifdef BROKEN_NOT_HELD
        real_index = private_index;
        doorbell = private_index /* as another producer's ring would */
#endif
    };
        atomic {
            index - read_index < SIZE;
            ring[index % SIZE].packet = index;
            ring[index % SIZE].treated = false
        };
        ring[index % SIZE].valid = true;
        if
        :: advance(index + 1)
        :: rung = MAX(rung, index + 1) /* from a signal handler, which leaves it to the drain */
        fi;
        index = 0
    od
}

#ifndef BROKEN_NO_DRAIN
active proctype drain() {
    byte at, limit;

end:
    do
    :: published < rung && published < HORIZON && ring[published % SIZE].valid -> advance(0)
    od
}
#endif

#ifdef INDEX
#define RELEASED real_index
#else
#define RELEASED doorbell
#endif

/* It ends only when all have run, so a packet that is left behind shows as a deadlock. */
active proctype gpu() {
    do
    :: read_index == PACKETS -> break
    :: atomic {
        read_index < RELEASED && ring[read_index % SIZE].valid ->
        assert(read_index < real_index);
        assert(ring[read_index % SIZE].packet == read_index && ring[read_index % SIZE].treated);
        ring[read_index % SIZE].valid = false
    };
        read_index++
    od
}
