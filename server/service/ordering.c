#include "server/service/ordering.h"

#include "core/base/hash.h"

typedef struct {
    uint64_t part; /* a hash of its kind and name */
    ticket arrival;
} last_write;

ticket ticket_take(service *owner) {
    owner->tickets_out++;
    return ++owner->last_ticket;
}

void ticket_return(service *owner) { owner->tickets_out--; }

static uint64_t hash_part(corpus_part part) {
    return hash_text(part.name, hash_text(part.kind, 0));
}

static last_write *find(const corpus *subject, corpus_part part) {
    uint64_t hash = hash_part(part);
    last_write *writes = BUFFER_ITEMS(&subject->last_writes, last_write);
    for (size_t i = 0; i < BUFFER_COUNT(&subject->last_writes, last_write); i++)
        if (writes[i].part == hash) return &writes[i];
    return NULL;
}

bool ordering_check(corpus *subject, corpus_part part, ticket arrival, failure *why) {
    const last_write *last = find(subject, part);
    if (last && last->arrival > arrival)
        return failure_set(why, FAILURE_CONFLICT, "superseded",
                           "A later request has changed the %s%s%s, so this one stored nothing. "
                           "Send it again if you still want it.",
                           part.kind, *part.name ? " " : "", part.name);
    return buffer_make_room(&subject->last_writes, sizeof *last) || failure_no_memory(why);
}

void ordering_record(service *owner, corpus *subject, corpus_part part, ticket arrival) {
    unsigned own_tickets = arrival != TICKET_NOW;
    if (!own_tickets) arrival = ++owner->last_ticket;
    last_write *last = find(subject, part);
    /* With no other ticket out, every write to come is newer than all that are remembered. */
    if (owner->tickets_out == own_tickets)
        subject->last_writes.size = 0;
    else if (last)
        last->arrival = arrival;
    else
        BUFFER_PUSH(&subject->last_writes, last_write, {hash_part(part), arrival});
}
