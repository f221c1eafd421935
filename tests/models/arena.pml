/* One stream, from its writer to the database. A record is one word: its number, from 1. */
#define RECORDS 7
#define CHUNKS 3
#define WORDS 2
#define OUTAGES 2
#define NO_CHUNK 0
#define BIT(record) (1 << (record))

/* The arena. */
typedef Chunk { byte base; byte next; byte used; byte words[WORDS]; bool taken }
Chunk chunks[CHUNKS + 1];
byte published, open_span, acknowledged, oldest;
bool span_is_open;

/* The connection. */
mtype = { hello, batch, welcome, ack };
chan requests = [2] of { mtype, byte, byte };
chan replies = [1] of { mtype, byte };
bool connected;

/* The daemon: positions and sets of records, in its transaction and as committed. */
byte taken, committed;
short rows, committed_rows;

bool killed;
short begun; /* what has to be stored */

inline store(record) {
    assert(record != 0 && !(rows & BIT(record)));
    rows = rows | BIT(record)
}

/* Moves `chunk` on to the one that holds `position`. */
inline locate(chunk, position) {
    if
    :: chunk == NO_CHUNK -> chunk = oldest
    :: else
    fi;
    do
    :: chunks[chunk].next != NO_CHUNK && position >= chunks[chunk].base + chunks[chunk].used ->
        chunk = chunks[chunk].next
    :: else -> break
    od;
    assert(chunks[chunk].taken && chunks[chunk].base <= position &&
           position - chunks[chunk].base < WORDS)
}

active proctype writer() provided (!killed) {
    byte position, chunk, fresh, room;

    do
    :: position == RECORDS -> break
    :: else ->
        open_span = position + 1;
        atomic { span_is_open = true; begun = begun | BIT(position + 1) };
        if
        :: room == 0 ->
            atomic {
                if
                :: !chunks[1].taken -> fresh = 1
                :: chunks[1].taken && !chunks[2].taken -> fresh = 2
                :: chunks[1].taken && chunks[2].taken && !chunks[3].taken -> fresh = 3
                fi;
                chunks[fresh].taken = true
            };
            chunks[fresh].base = position;
            chunks[fresh].next = NO_CHUNK;
            if
            :: chunk == NO_CHUNK -> oldest = fresh
            :: else -> chunks[chunk].used = WORDS; chunks[chunk].next = fresh
            fi;
            atomic { chunk = fresh; room = WORDS }
        :: else
        fi;
#ifdef BROKEN_EARLY_PUBLISH
        atomic { published = position + 1; span_is_open = false };
#endif
        atomic { chunks[chunk].words[WORDS - room] = position + 1; position++; room-- };
#ifdef BROKEN_TWO_STORES
        published = position;
#endif
        atomic { published = position; span_is_open = false }
    od
}

active proctype drain() provided (!killed) {
    byte position, chunk, heard, freed;
    bool awaiting, has_connected;
    mtype kind;

    do
    :: atomic {
        !connected ->
        connected = true;
        requests ! hello, 0, 0;
#ifndef BROKEN_NO_WELCOME
        awaiting = has_connected;
#endif
        has_connected = true;
        position = acknowledged;
        chunk = NO_CHUNK
    }
    :: atomic {
        connected && !awaiting && position < published && nfull(requests) ->
        locate(chunk, position);
        requests ! batch, position, chunks[chunk].words[position - chunks[chunk].base];
        position++
    }
    :: atomic {
        replies ? kind, heard ->
        awaiting = awaiting && kind != welcome;
        position = (position < heard -> heard : position);
        kind = 0
    };
        if
        :: heard > acknowledged ->
            acknowledged = heard;
            do
            :: chunks[oldest].next != NO_CHUNK &&
               chunks[oldest].base + chunks[oldest].used <= heard ->
                atomic { freed = oldest; oldest = chunks[oldest].next };
                atomic {
#ifndef BROKEN_STALE_CURSOR
                    chunk = (chunk == freed -> oldest : chunk);
#endif
                    chunks[freed].next = freed % CHUNKS + 1; /* now a link of the free list */
                    chunks[freed].taken = false;
                    freed = 0
                }
            :: else -> break
            od
        :: else
        fi;
        heard = 0
    od
}

active proctype daemon() {
    byte position, record, chunk, outages;
    bool welcome_due;

    do
    :: atomic { requests ? hello, _, _ -> welcome_due = true }
    :: atomic {
        requests ? batch, position, record ->
        assert(position == taken);
        store(record);
        taken++;
        position = 0;
        record = 0
    }
    :: atomic {
        (welcome_due || taken > committed) && nfull(replies) ->
#ifndef BROKEN_EARLY_ACK
        committed_rows = rows;
#endif
        committed = taken;
        if
        :: welcome_due -> replies ! welcome, committed
        :: !welcome_due && connected -> replies ! ack, committed
        :: else
        fi;
        welcome_due = false
    }
    /* The program closes the socket, or the daemon crashes and loses its transaction. */
    :: atomic {
        outages < OUTAGES ->
        outages++;
        connected = false;
        welcome_due = false;
        do
        :: requests ? _, _, _
        :: replies ? _, _
        :: empty(requests) && empty(replies) -> break
        od;
        if
        :: taken = committed; rows = committed_rows
        :: skip
        fi
    }
    /* The process is killed, and its arena salvaged. */
    :: atomic {
        killed = true;
        position = (taken > acknowledged -> taken : acknowledged);
        do
        :: position < published ->
            locate(chunk, position);
            store(chunks[chunk].words[position - chunks[chunk].base]);
            position++
        :: else -> break
        od;
        if
        :: span_is_open -> store(open_span)
        :: else
        fi;
        assert(rows == begun);
        break
    }
    od
}
