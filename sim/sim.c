#include "sim/sim.h"

#include "base/numbers.h"

static struct timers *heap_of(struct sim *sim, const struct timer *timer)
{
    return timer->background ? &sim->background : &sim->work;
}

static struct timer *first_timer(const struct sim *sim)
{
    struct timer *work = timers_first(&sim->work);
    struct timer *background = timers_first(&sim->background);
    return !work || (background && timer_precedes(background, work)) ? background : work;
}

static void update_horizon(struct sim *sim)
{
    const struct timer *timer = first_timer(sim);
    sim->horizon = agenda_distance(&sim->agenda, timer ? timer->due_ns : SIM_NEVER)
                   << sim->agenda.slot_bits;
}

void sim_init(struct sim *sim)
{
    *sim = (struct sim){0};
    sim_use_slots(sim, 1);
}

void sim_finish(struct sim *sim)
{
    agenda_finish(&sim->agenda);
    timers_finish(&sim->work);
    timers_finish(&sim->background);
}

void sim_use_slots(struct sim *sim, size_t slots)
{
    agenda_finish(&sim->agenda);
    agenda_init(&sim->agenda, slots, sim->now_ns);
    update_horizon(sim);
}

void sim_set_timer(struct sim *sim, struct timer *timer, int64_t due_ns)
{
    if (timer->place) {
        timers_remove(heap_of(sim, timer), timer);
    }
    timer->due_ns = max64(due_ns, sim->now_ns);
    timer->order = sim->timers_set++;
    timers_insert(heap_of(sim, timer), timer);
    update_horizon(sim);
}

void sim_cancel_timer(struct sim *sim, struct timer *timer)
{
    if (timer->place) {
        timers_remove(heap_of(sim, timer), timer);
        update_horizon(sim);
    }
}

int64_t sim_next_work_ns(struct sim *sim)
{
    const struct timer *timer = timers_first(&sim->work);
    return min64(timer ? timer->due_ns : SIM_NEVER, agenda_first_ns(&sim->agenda));
}

int64_t sim_next_beat_ns(const struct sim *sim, int64_t period_ns, int64_t earliest_ns)
{
    int64_t gap_ns = min64(earliest_ns, SIM_NEVER - period_ns) - sim->now_ns;
    return sim->now_ns + (gap_ns <= period_ns ? 1 : (gap_ns - 1) / period_ns + 1) * period_ns;
}

bool sim_advance(struct sim *sim)
{
    struct timer *timer = first_timer(sim);
    int64_t slot_ns = agenda_first_ns(&sim->agenda);
    if (timer && timer->due_ns <= slot_ns) {
        sim->now_ns = timer->due_ns;
        sim_cancel_timer(sim, timer);
        timer->fire(timer->owner);
        return true;
    }
    if (slot_ns == SIM_NEVER) {
        return false;
    }
    if (agenda_distance(&sim->agenda, slot_ns) == sim->agenda.far) {
        agenda_rebase(&sim->agenda, slot_ns);
        update_horizon(sim);
    }
    return true;
}

int64_t sim_fire_late(struct sim *sim)
{
    struct timer *timer = first_timer(sim);
    if (!timer || timer->due_ns > sim->now_ns) {
        return timer ? timer->due_ns : SIM_NEVER;
    }
    sim_cancel_timer(sim, timer);
    timer->fire(timer->owner);
    return sim->now_ns;
}
