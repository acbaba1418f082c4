#include "real/driver/top.h"

struct top_entry top_entry(const bson_t *reply, const char *namespace, enum operation_kind kind)
{
    static const char *const names[OPERATION_KINDS] = {[OPERATION_QUERY] = "queries",
                                                       [OPERATION_INSERT] = "insert",
                                                       [OPERATION_UPDATE] = "update",
                                                       [OPERATION_DELETE] = "remove"};
    bson_t totals, kinds, counts;
    bson_iter_t collection; /* its name has a dot, so no path leads there */
    member_document(reply, "totals", &totals);
    if (!bson_iter_init_find(&collection, &totals, namespace)) {
        return (struct top_entry){0};
    }
    element_document(&collection, &kinds);
    member_document(&kinds, names[kind], &counts);
    return (struct top_entry){member_number(&counts, "count"), member_number(&counts, "time")};
}
