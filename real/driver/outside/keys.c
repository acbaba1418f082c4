#include "real/driver/outside/keys.h"

#include "base/numbers.h"
#include "data/values.h"
#include "real/driver/encode.h"
#include "real/scenario_facts.h"

bool keys_init(struct keys *keys, const struct scenario *scenario, struct target *target,
               const struct collection_spec *spec, struct error *error)
{
    *keys = (struct keys){.pattern = &spec->shard_key, .lock = &target->lock};
    pthread_mutex_lock(keys->lock);
    shard_key_init(&keys->codec, scenario, spec, target->collections[spec->number].documents);
    pthread_mutex_unlock(keys->lock);
    for (size_t i = 0; i < keys->codec.part_count; i++) {
        if (keys->codec.parts[i].dropped_bits || keys->codec.parts[i].squeeze.cell_count) {
            error_input(error,
                        "cannot be measured under this policy: its keys do not fit %d bits; give "
                        "the key fewer fields, or the fields fewer values",
                        KEY_BITS_MAX);
            error_prepend_key(error, "shard_key");
            return error_in_collection(error, spec);
        }
    }
    return true;
}

void keys_finish(struct keys *keys)
{
    shard_key_finish(&keys->codec);
}

shardsim_key keys_encode(const struct keys *keys, struct key_literal bound)
{
    pthread_mutex_lock(keys->lock);
    shardsim_key key = shard_key_encode(&keys->codec, bound);
    pthread_mutex_unlock(keys->lock);
    return key;
}

static struct key_literal decode(const struct keys *keys, shardsim_key key, struct arena *arena)
{
    pthread_mutex_lock(keys->lock);
    struct key_literal bound = shard_key_decode(&keys->codec, key, arena);
    pthread_mutex_unlock(keys->lock);
    return bound;
}

shardsim_key keys_round_up(const struct keys *keys, shardsim_key key)
{
    struct arena arena = {0};
    shardsim_key rounded = keys_encode(keys, decode(keys, key, &arena));
    arena_finish(&arena);
    return rounded;
}

void keys_append(const struct keys *keys, bson_t *out, const char *name, shardsim_key key)
{
    struct arena arena = {0};
    encode_key(out, name, keys->pattern, decode(keys, key, &arena));
    arena_finish(&arena);
}

void keys_append_bounds(const struct keys *keys, bson_t *out, shardsim_key min, shardsim_key max)
{
    bson_t bounds;
    BSON_APPEND_ARRAY_BEGIN(out, "bounds", &bounds);
    keys_append(keys, &bounds, "0", min);
    keys_append(keys, &bounds, "1", max);
    bson_append_array_end(out, &bounds);
}

/* A filter has a dotted name as it is, and a document has it as a path. */
static bool find_field(const bson_t *document, const char *name, bson_iter_t *found)
{
    bson_iter_t top;
    return bson_iter_init_find(found, document, name) ||
           (bson_iter_init(&top, document) && bson_iter_find_descendant(&top, name, found));
}

static bool find_operand(const bson_iter_t *condition, const char *operator, bson_iter_t * operand)
{
    return BSON_ITER_HOLDS_DOCUMENT(condition) && bson_iter_recurse(condition, operand) &&
           bson_iter_find(operand, operator);
}

static shardsim_key with_value(const struct keys *keys, shardsim_key key, size_t part,
                               const bson_iter_t *element)
{
    struct arena arena = {0};
    struct value value;
    value_from_bson(element, &(struct pool){.arena = &arena}, &value);
    const struct field *field = keys->codec.parts[part].field;
    pthread_mutex_lock(keys->lock);
    uint64_t code = field_code_from(field, &value);
    key = shard_key_with_code(&keys->codec, key, part, code - (code == field->code_count));
    pthread_mutex_unlock(keys->lock);
    arena_finish(&arena);
    return key;
}

bool keys_admitted(const struct keys *keys, const bson_t *filter, struct key_range *range)
{
    shardsim_key first = 0, last = 0;
    size_t fixed = 0;
    for (bson_iter_t field, low, high;
         first == last && fixed < keys->codec.part_count &&
         find_field(filter, keys->pattern->fields[fixed].name, &field);
         fixed++) {
        bool ranged = find_operand(&field, "$gte", &low) && find_operand(&field, "$lte", &high);
        if (ranged && keys->codec.parts[fixed].hashed) {
            break;
        }
        first = with_value(keys, first, fixed, ranged ? &low : &field);
        last = ranged ? with_value(keys, last, fixed, &high) : first;
    }
    *range = (struct key_range){first, shard_key_prefix(&keys->codec, last, fixed).last};
    return fixed > 0;
}
