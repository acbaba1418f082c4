/* What an open remote holds. It stands apart because remote.h must do without the driver's types.
 */
#pragma once

#include "real/driver/patience.h"
#include "real/driver/remote.h"
#include "real/driver/scratch.h"

struct remote {
    mongoc_uri_t *uri;
    mongoc_client_t *router;
    struct cluster_facts facts;
    struct patience patience;
    struct scratch scratch;
};
