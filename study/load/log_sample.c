#include "study/load/log_sample.h"

#include "base/numbers.h"
#include "models/workload/write_rules.h"
#include "sim/random.h"

#include <math.h>

/* A phase that is longer than its sample goes round it. */
enum { SAMPLE_MIN = 2000, SAMPLE_MAX = 10000 };

/* Takes `wanted` of `count` operations, evenly from all over the log. */
struct quota {
    int64_t count, wanted, seen, taken;
};

static void shuffle(struct replay_operation *operations, size_t count)
{
    struct random stream = random_stream(0, "log sample");
    for (size_t i = count; i > 1; i--) {
        size_t other = random_below(random_next(&stream), i);
        struct replay_operation swapped = operations[other];
        operations[other] = operations[i - 1];
        operations[i - 1] = swapped;
    }
}

struct replay log_sample_take(const struct keyed_log *keyed, struct log_sample sample,
                              int64_t total, struct arena *arena)
{
    const struct replay *log = keyed->log;
    struct quota others = {.count = log->total - log->inserted};
    struct quota inserts = {.count = (int64_t)log->operation_count - others.count};
    double share =
        sample.insert_share < 0 ? (double)log->inserted / (double)log->total : sample.insert_share;
    double batch = inserts.count ? (double)log->inserted / (double)inserts.count : 1;
    double size = (double)min64(min64(total, SAMPLE_MAX), max64(log->total, SAMPLE_MIN));
    inserts.wanted = (int64_t)ceil(size * share / batch);
    others.wanted = (int64_t)ceil(size * (1 - share));

    size_t count = 0, wanted = (size_t)(inserts.wanted + others.wanted);
    struct replay_operation *operations = arena_allocate(arena, wanted, sizeof *operations);
    for (size_t i = 0; i < log->operation_count; i++) {
        struct quota *quota = log->operations[i].kind == OPERATION_INSERT ? &inserts : &others;
        for (quota->seen++; quota->taken * quota->count < quota->seen * quota->wanted;
             quota->taken++) {
            operations[count++] = log->operations[i];
        }
    }
    while (count < wanted) {
        operations[count++] = (struct replay_operation){
            .kind = OPERATION_INSERT, .command = COMMAND_INSERT, .count = 1, .returned = -1};
    }
    shuffle(operations, count);

    struct replay taken = *log;
    taken.operations = operations;
    taken.operation_count = count;
    taken.total = taken.inserted = 0;
    double gap_ns = (double)log->span_ns / (double)log->operation_count;
    for (size_t i = 0; i < count; i++) {
        operations[i].at_ns = (int64_t)fmin(gap_ns * (double)i, (double)TIME_MAX_NS);
        operations[i].repeats = 0;
        if (operations[i].kind == OPERATION_INSERT) {
            operations[i].unordered |= !sample.ordered;
            taken.inserted += operations[i].count;
        }
        if (!sample.refusals && write_judge(keyed, &operations[i]).refusal) {
            operations[i].write = NULL; /* so no rule applies to it */
        }
        taken.total += operations[i].count;
    }
    taken.span_ns = (int64_t)fmin(gap_ns * (double)count, (double)TIME_MAX_NS);
    return taken;
}
