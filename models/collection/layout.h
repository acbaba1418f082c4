/* How a collection is keyed and cut into chunks. A change of the shard key replaces it as a whole.
 * It may be moved by assignment. */
#pragma once

#include "models/chunks/chunk_table.h"
#include "models/documents/selection.h"
#include "models/workload/key_order.h"

/* A shard key's packing. It outlives its layout, as the log has keys of every age. */
struct codec {
    const struct collection_spec *spec;
    struct shard_key key;
    struct key_order scale; /* see codec_scale */
    struct codec *older;
};

struct layout {
    struct chunk_table table;
    double indexes, scattered_indexes; /* the second: those whose new keys fall anywhere */
    bool sharded;                      /* otherwise the table has one chunk */
    bool placed;    /* unsharded, but given a shard of its own: it does not follow the primary */
    bool key_rises; /* or falls, so that the documents of a range are stored side by side */
    const struct key_field **scattered; /* the fields of each of those indexes */
    const struct collection_spec *spec;
    struct codec *codec;
};

struct collection;

/* One empty chunk on the `primary` shard, not sharded. The collection keeps the codec. */
void layout_init(struct layout *layout, struct collection *collection,
                 const struct collection_spec *spec, int32_t primary);
void layout_finish(struct layout *layout);

/* Makes a chunk start at the key, and returns it; NULL for MaxKey. */
struct chunk *layout_cut_at(struct layout *layout, shardsim_key key);

/* So many equal ranges of hashes, laid out around zero. */
void layout_cut_hashes(struct layout *layout, int64_t count);

/* Pieces inherit their zone, so no chunk straddles a boundary from here on. */
void layout_mark_zones(struct layout *layout);

/* The documents that the collection holds now, under this layout's key. */
struct selection layout_select_stored(const struct layout *layout,
                                      const struct collection *collection);

/* A sample of the keys of all the documents that the run will insert. */
const struct key_order *codec_scale(struct codec *codec, const struct scenario *scenario);

/* The share of those documents whose keys are lower. */
double codec_position(struct codec *codec, const struct scenario *scenario, shardsim_key key);
