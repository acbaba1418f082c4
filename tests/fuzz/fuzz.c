/* Changing bytes at random seldom leaves valid JSON, so most changes to JSON are to one value. */
#include "tests/fuzz/fuzz.h"

#include "base/numbers.h"

#include <string.h>

static const char *const odd_values[] = {
    "null",
    "true",
    "0",
    "-1",
    "0.5",
    "1e-300",
    "1e300",
    "2147483648",
    "9223372036854775807",
    "-9223372036854775808",
    "\"\"",
    "[]",
    "{}",
    "[null]",
    "[{}]",
    "{\"$minKey\":1}",
    "{\"$maxKey\":1}",
    "{\"$numberDouble\":\"NaN\"}",
};

/* A member of an object, or an element of an array. */
struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

/* Every place has the same chance. `seen` counts them. */
static void choose(json_t *parent, struct place *chosen, unsigned *seen, unsigned *seed)
{
    struct place place = {.parent = parent};
    json_object_foreach(parent, place.key, place.value)
    {
        *chosen = rand_r(seed) % ++*seen ? *chosen : place;
        choose(place.value, chosen, seen, seed);
    }
    json_array_foreach(parent, place.index, place.value)
    {
        *chosen = rand_r(seed) % ++*seen ? *chosen : place;
        choose(place.value, chosen, seen, seed);
    }
}

static json_t *changed_text(const char *text)
{
    uint8_t bytes[256];
    size_t size = strnlen(text, sizeof bytes / 2);
    memcpy(bytes, text, size);
    size = LLVMFuzzerMutate(bytes, size, size + 24);
    return memchr(bytes, 0, size) ? NULL : json_stringn((const char *)bytes, size);
}

/* Takes over the value. NULL removes the place. */
static void put(struct place place, json_t *value)
{
    if (place.key) {
        value ? json_object_set_new(place.parent, place.key, value)
              : json_object_del(place.parent, place.key);
    } else {
        value ? json_array_set_new(place.parent, place.index, value)
              : json_array_remove(place.parent, place.index);
    }
}

static void change(json_t *root, unsigned *seed)
{
    struct place place = {0}, other = {0};
    choose(root, &place, &(unsigned){0}, seed);
    choose(root, &other, &(unsigned){0}, seed);
    int way = place.parent ? rand_r(seed) % 6 : -1;
    if (way == 0) {
        put(place, NULL);
    } else if (way == 1) {
        put(place, json_deep_copy(other.value));
    } else if (way == 2 && !place.key) {
        json_array_append_new(place.parent, json_deep_copy(place.value));
    } else if (way == 2) {
        json_t *key =
            other.key && rand_r(seed) % 2 ? json_string(other.key) : changed_text(place.key);
        json_object_set_new(place.parent, json_string_value(key), json_deep_copy(other.value));
        json_decref(key);
    } else if (way == 3 && json_is_string(place.value)) {
        put(place, changed_text(json_string_value(place.value)));
    } else if (way > 0) {
        put(place,
            json_loads(odd_values[rand_r(seed) % COUNT_OF(odd_values)], JSON_DECODE_ANY, NULL));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t size_max, unsigned seed)
{
    json_t *json = rand_r(&seed) % 3 ? json_loadb((const char *)bytes, size, 0, NULL) : NULL;
    if (json) {
        change(json, &seed);
    }
    size_t needed = json ? json_dumpb(json, NULL, 0, JSON_COMPACT) : 0;
    size = needed && needed <= size_max ? json_dumpb(json, (char *)bytes, size_max, JSON_COMPACT)
                                        : LLVMFuzzerMutate(bytes, size, size_max);
    json_decref(json);
    return size;
}

bool may_hold_a_path(const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    bool found = text && strchr(text, '/');
    free(text);
    return found;
}
