/* One move on a real cluster. It has a thread and a connection of its own, as the command returns
 * only when the move has ended. */
#pragma once

#include "real/driver/outside/mirror.h"

#include <semaphore.h>

struct mover {
    struct planned_move move;
    int64_t bytes;
    int64_t start_ns, end_ns; /* by the link's clock */
    _Atomic bool ended;

    const struct link *link;
    sem_t *bell;
    pthread_t thread;
    bson_t *command;
    bool committed;
    int64_t code;
    struct error failure;
};

/* NULL if the chunk is not as it was when the move was planned. Otherwise `bell` is posted once the
 * move has ended. */
struct mover *mover_start(struct mirror *mirror, const struct planned_move *move, sem_t *bell);

/* Waits for its end. */
void mover_join(struct mover *mover);

/* After that, brings the mirror up to date, and cuts or flags a chunk that was too big. Returns
 * whether the move has done any good. */
bool mover_conclude(const struct mover *mover, struct mirror *mirror);
