#include "data/catalog/bounds.h"

bool pattern_from_bson(const bson_iter_t *object, struct pool *pool, struct key_pattern *pattern)
{
    size_t count = element_count(object);
    bson_iter_t member;
    if (!count || count > KEY_FIELDS_MAX || !element_enter(object, &member)) {
        return false;
    }
    struct key_field *field = pool_allocate(pool, count * sizeof *field);
    *pattern = (struct key_pattern){field, count, false};
    while (bson_iter_next(&member)) {
        *field++ = (struct key_field){pool_text(pool, bson_iter_key(&member)),
                                      BSON_ITER_HOLDS_UTF8(&member) &&
                                          !strcmp(bson_iter_utf8(&member, NULL), "hashed")};
    }
    return true;
}

const struct value *bound_from_bson(const bson_iter_t *bound, const struct key_pattern *key,
                                    struct pool *pool)
{
    struct value *values = pool_allocate(pool, key->field_count * sizeof *values);
    bson_iter_t member;
    if (!element_enter(bound, &member)) {
        return NULL;
    }
    for (size_t i = 0; i < key->field_count; i++) {
        if (!bson_iter_next(&member) || strcmp(bson_iter_key(&member), key->fields[i].name) != 0 ||
            !value_from_bson(&member, pool, &values[i])) {
            return NULL;
        }
        enum value_type type = values[i].type;
        if (key->fields[i].hashed && type != VALUE_INTEGER && type != VALUE_MIN_KEY &&
            type != VALUE_MAX_KEY) {
            return NULL;
        }
        values[i] = value_keep(values[i], pool);
    }
    return bson_iter_next(&member) ? NULL : values;
}

int bounds_compare(const struct value *a, const struct value *b, size_t count)
{
    int order = 0;
    for (size_t i = 0; !order && i < count; i++) {
        order = value_compare(&a[i], &b[i]);
    }
    return order;
}

bool bound_is_all(const struct value *bound, size_t count, enum value_type type)
{
    while (count && bound[count - 1].type == type) {
        count--;
    }
    return !count;
}
