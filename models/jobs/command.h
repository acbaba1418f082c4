/* A phase that is under way. Its start function acts at once or creates a job, and in either case
 * the phase is over when command_end or command_refuse is called. */
#pragma once

#include "models/traffic/traffic.h"

struct command {
    const struct phase_spec *phase;
    struct cluster *cluster;
    struct catalog *catalog;
    struct collection *collection; /* the one that the phase names */
    struct executor *executor;
    struct balancer *balancer;
    struct splitter *splitter;
    struct traffic *traffic;
    struct result_command *figures;
    struct log_entry *setback; /* the refusal that kept it from its aim, for the findings */
    bool over;
    bool *wake; /* tells the runner to look at its phases */
};

void command_end(struct command *command);

/* Logs why it cannot be done, and ends it. */
PRINTF_LIKE(2) void command_refuse(struct command *command, const char *format, ...);

/* Makes this the layout of its collection, which takes it over. It holds the same documents as the
 * old one. Migrations and split checks are aborted, the policy starts afresh, routers must fetch
 * the table, and operations under way get their new keys. Orphans and files stay as they are. */
void command_install_layout(struct command *command, const struct layout *layout);

/* After that, if the documents were copied: the old copy's orphans and files go. */
void command_drop_old_copy(struct command *command, struct collection *collection);
