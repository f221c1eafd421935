/* Operations of one lane, numbered from 1, on their way through its flights into its stream. */
#define OPERATIONS 4
#define FLIGHTS 2
#define UNRETIRED 255
#define BIT(number) (1 << (number))

/* The arena. */
typedef Flight { byte retired_at; byte ordinal; byte operation; bool timed; bool done }
Flight flights[FLIGHTS];
byte stream[OPERATIONS];
byte published, submitted;

/* The process's own memory. */
mtype = { spare, flying, settled, retired };
mtype phase[FLIGHTS] = spare;

bool killed;
byte launched; /* the set of those that have to be stored */

inline pick(flight, wanted) {
    if
    :: phase[0] == wanted -> flight = 0
    :: phase[1] == wanted -> flight = 1
    fi
}

active proctype launcher() provided (!killed) {
    byte flight;

    do
    :: submitted < OPERATIONS ->
        atomic { pick(flight, spare) };
        flights[flight].timed = false;
        flights[flight].done = false;
        flights[flight].operation = submitted + 1;
        flights[flight].ordinal = submitted + 1;
        atomic { flights[flight].retired_at = UNRETIRED; launched = launched | BIT(submitted + 1) };
        submitted++;
        phase[flight] = flying
    od
}

/* Operations finish in any order, and several may be retired before one publication. */
active proctype harvester() provided (!killed) {
    byte flight, position;

    do
    :: atomic { pick(flight, flying) };
#ifdef BROKEN_STATE_FIRST
        flights[flight].done = true;
#endif
        flights[flight].timed = true;
        flights[flight].done = true;
        phase[flight] = settled
    :: atomic { pick(flight, settled) };
        atomic { stream[position] = flights[flight].operation; position++ };
#ifdef BROKEN_EARLY_PUBLISH
        published = position;
#endif
        flights[flight].retired_at = position;
        phase[flight] = retired
    :: published = position
    :: atomic {
        pick(flight, retired);
#ifndef BROKEN_EARLY_REUSE
        published = position;
#endif
    };
        phase[flight] = spare
    od
}

inline store(number) {
    assert(!(rows & BIT(number)));
    rows = rows | BIT(number);
    count++
}

active proctype salvage() {
    byte rows, count, ledger, i;

    d_step {
        killed = true;
        ledger = submitted;
        for (i : 1 .. published) {
            store(stream[i - 1])
        }
        for (i : 0 .. FLIGHTS - 1) {
            if
            :: flights[i].retired_at > published ->
                store(flights[i].operation);
                assert(!flights[i].done || flights[i].timed);
#ifndef BROKEN_NO_ORDINAL
                ledger = ledger + (flights[i].ordinal > submitted)
#endif
            :: else
            fi
        }
        assert(rows == launched && ledger == count)
    }
}
