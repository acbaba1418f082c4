#include "study/advise/writes.h"

/* Boyer and Moore's vote: it ends on the shape that most have, if there is one. */
struct election {
    struct write_tally tally;
    int64_t lead;
};

static void vote(struct election *election, const char *shape)
{
    election->tally.count++;
    if (!election->lead) {
        election->tally.example = shape;
    }
    election->lead += !strcmp(election->tally.example, shape) ? 1 : -1;
}

struct write_effects writes_under(const struct keyed_log *keyed)
{
    struct election refused[WRITE_REFUSALS] = {0}, changing = {0};
    struct write_effects effects = {0};
    for (size_t i = 0; i < keyed->log->operation_count; i++) {
        const struct replay_operation *operation = &keyed->log->operations[i];
        if (!operation->write) {
            continue;
        }
        struct write_verdict verdict = write_judge(keyed, operation);
        effects.total++;
        effects.multi += operation->write->multi;
        if (verdict.refusal || verdict.changes_key) {
            vote(verdict.refusal ? &refused[verdict.refusal] : &changing, operation->write->shape);
        }
    }
    for (enum write_refusal reason = WRITE_ACCEPTED + 1; reason < WRITE_REFUSALS; reason++) {
        effects.failing.count += refused[reason].tally.count;
        if (refused[reason].tally.count > refused[effects.reason].tally.count) {
            effects.reason = reason;
        }
    }
    effects.failing.example = refused[effects.reason].tally.example;
    effects.changing = changing.tally;
    return effects;
}
