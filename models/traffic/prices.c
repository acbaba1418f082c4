#include "models/traffic/prices.h"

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
        .price = price_single(collection, hardware, collection->portions, model, model->kind),
    };
}
