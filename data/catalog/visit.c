#include "data/catalog/visit.h"

#include "data/formats/records.h"

bool visit_records(const char *path, record_visitor *visit, void *context, struct error *error)
{
    struct records records;
    struct record record;
    bson_t wrapper = BSON_INITIALIZER;
    bool ok = records_init(&records, path, RECORDS_CATALOG, error);
    while (ok && (ok = records_next(&records, &record, error)) && record.bson) {
        bson_iter_t document = element_of_document(&wrapper, record.bson, record.size);
        ok = visit(context, &document, error) ||
             record_error_at(error, records.format, record.place);
    }
    bson_destroy(&wrapper);
    records_finish(&records);
    return ok;
}
