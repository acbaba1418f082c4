#include "data/queries/statement.h"

#include "base/numbers.h"
#include "data/queries/pipeline.h"
#include "data/queries/update.h"

#include <stdlib.h>

static enum replay_collation collation_of(const bson_iter_t *statement)
{
    const char *locale = element_text(statement, "collation.locale");
    return !*locale                    ? COLLATION_INHERITED
           : !strcmp(locale, "simple") ? COLLATION_SIMPLE
                                       : COLLATION_OTHER;
}

static void read_selection(struct filter_reader *reader, const bson_iter_t *command,
                           const bson_iter_t *statement, const bson_iter_t *filter,
                           struct replay_operation *operation)
{
    struct filter_draft draft;
    filter_draft_init(&draft, reader, command);
    if (filter) {
        filter_draft_add(&draft, filter, NULL);
    }
    filter_draft_finish(&draft, operation);
    operation->collation = collation_of(statement);
    bson_iter_t sort, first;
    if (element_find(statement, "sort", &sort) && element_enter(&sort, &first) &&
        bson_iter_next(&first) && *bson_iter_key(&first) != '$') {
        operation->sort = pool_text(reader->pool, bson_iter_key(&first));
    }
}

void statement_read_query(struct filter_reader *reader, const bson_iter_t *command,
                          const bson_iter_t *filter, struct replay_operation *operation)
{
    operation->kind = OPERATION_QUERY;
    read_selection(reader, command, command, filter, operation);
    operation->limit = llabs(element_integer(command, "limit", 0));
    operation->limit += operation->limit ? max64(element_integer(command, "skip", 0), 0) : 0;
    operation->summarizes = operation->reads_all =
        operation->command == COMMAND_COUNT || operation->command == COMMAND_DISTINCT;
}

void statement_read_pipeline(struct filter_reader *reader, const bson_iter_t *command,
                             struct replay_operation *operation)
{
    operation->kind = OPERATION_QUERY;
    operation->collation = collation_of(command);
    struct filter_draft draft;
    filter_draft_init(&draft, reader, command);
    bson_iter_t pipeline;
    if (element_find(command, "pipeline", &pipeline)) {
        pipeline_read(&draft, &pipeline, operation);
    }
    filter_draft_finish(&draft, operation);
}

void statement_read_write(struct filter_reader *reader, const bson_iter_t *command,
                          const bson_iter_t *statement, struct replay_operation *operation)
{
    bool finds = operation->command == COMMAND_FIND_AND_MODIFY;
    bool deletes = operation->command == COMMAND_DELETE;
    operation->kind =
        deletes || element_integer(statement, "remove", 0) ? OPERATION_DELETE : OPERATION_UPDATE;
    bson_iter_t filter, update;
    bool filtered = element_find(statement, finds ? "query" : "q", &filter);
    bool updates = operation->kind == OPERATION_UPDATE &&
                   element_find(statement, finds ? "update" : "u", &update);
    read_selection(reader, command, statement, filtered ? &filter : NULL, operation);
    struct replay_write write = {
        .multi = deletes ? !element_integer(statement, "limit", 0)
                         : element_integer(statement, "multi", 0),
        .upsert = element_integer(statement, "upsert", 0),
    };
    operation->limit = !write.multi;
    operation->write =
        update_read(reader, operation, write, filtered ? &filter : NULL, updates ? &update : NULL);
}
