#include "models/traffic/prices.h"

ALWAYS_INLINE struct price price_on(const struct collection *collection,
                                    const struct hardware *hardware, const struct portion *portion,
                                    const struct operation *operation)
{
    return operation->kind == OPERATION_INSERT
               ? price_insert(collection, hardware, 1, operation->size_bytes)
               : price_filter(collection, hardware, operation, operation->kind,
                              plan_search(operation, portion, true, 1), true);
}

void price_single(const struct collection *collection, const struct operation *operation,
                  int32_t shard, struct price *price)
{
    *price = price_on(collection, collection->cluster->shards[shard].hardware,
                      &collection->portions[shard], operation);
}

struct tariff tariff_of(const struct collection *collection, const struct operation *model,
                        bool alike)
{
    const struct cluster *cluster = collection->cluster;
    const struct hardware *hardware = &cluster->scenario->cluster.hardware;
    bool inserts = model->kind == OPERATION_INSERT;
    bool priced = alike && (inserts || model->access->bound_fields);
    return (struct tariff){
        .plain = priced && cluster->plain,
        .direct = is_single(model) && (alike || !inserts) && !cluster->client_cores &&
                  !cluster->routers->cores->scheduler,
        .route_ns = cost_route(hardware, true, 1, 1, 0),
        .out_ns = price_way_out(cluster, model),
        .hardware = priced ? hardware : NULL,
        .price = price_on(collection, hardware, collection->portions, model),
    };
}
