/* The clock and its events. Time is integer nanoseconds, and ties break in a fixed order: timers
 * before slots. The model drives the loop, so that handling a slot needs no call by pointer:
 *
 *     do {
 *         while (sim_next_slot(sim, &slot)) { ...; agenda_set(&sim->agenda, slot, next_ns); }
 *     } while (sim_advance(sim));
 */
#pragma once

#include "sim/agenda.h"
#include "sim/timers.h"

struct sim {
    int64_t now_ns;
    struct agenda agenda;
    uint64_t horizon; /* slots whose words are below this come before any timer */
    struct timers work, background;
    uint64_t timers_set;
};

void sim_init(struct sim *sim);
void sim_finish(struct sim *sim);

/* Replaces the agenda with one of this many idle slots. */
void sim_use_slots(struct sim *sim, size_t slots);

/* Sets the timer, or moves it if it is set. A time in the past means now. */
void sim_set_timer(struct sim *sim, struct timer *timer, int64_t due_ns);
void sim_cancel_timer(struct sim *sim, struct timer *timer);

/* When the next slot or timer other than a background one is due. A background timer may sleep
 * until then, which is how idle time costs nothing. */
int64_t sim_next_work_ns(struct sim *sim);

/* The first of now + period, now + 2 * period, ... that is not before `earliest_ns`. */
int64_t sim_next_beat_ns(const struct sim *sim, int64_t period_ns, int64_t earliest_ns);

/* Moves the clock to the agenda's first slot, which has this word, unless something else comes
 * sooner. The slot stays due until the caller sets it again. `slot_bits` is the agenda's, and may
 * be passed as a constant. */
ALWAYS_INLINE bool sim_reach_slot(struct sim *sim, uint64_t word, int slot_bits, size_t *slot)
{
    if (RARELY(word >= sim->horizon)) {
        return false;
    }
    sim->now_ns = sim->agenda.base_ns + (int64_t)(word >> slot_bits);
    *slot = agenda_slot_of(word, slot_bits);
    return true;
}

static inline bool sim_next_slot(struct sim *sim, size_t *slot)
{
    return sim_reach_slot(sim, sim->agenda.tree[1].bits, sim->agenda.slot_bits, slot);
}

/* Deals with whatever comes before the next slot: it fires one timer, or brings far slots within
 * reach. False if nothing at all is due. */
bool sim_advance(struct sim *sim);

/* For a caller that sets `now_ns` by another clock, and has no slots: fires the first timer if it
 * is due by now. Returns when to call again. */
int64_t sim_fire_late(struct sim *sim);
