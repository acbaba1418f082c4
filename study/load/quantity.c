#include "study/load/quantity.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    int64_t size;
    const char *spellings[6]; /* the first is the one that is written */
};

struct quantity {
    const char *name, *example, *unit_names, *pattern;
    const struct unit *units; /* largest first, ending with a size of 1 */
};

#define NUMBER_PATTERN "^ *[0-9.]+([eE][-+]?[0-9]+)? *"

const struct quantity quantity_bytes = {
    .name = "size",
    .example = "64MiB",
    .unit_names = "B, KiB, MiB, GiB or TiB",
    .pattern = NUMBER_PATTERN "([KMGTkmgt][Ii]?)?[Bb](ytes?)?$",
    .units =
        (const struct unit[]){
            {TIB, {"TiB", "TB"}},
            {GIB, {"GiB", "GB"}},
            {MIB, {"MiB", "MB"}},
            {KIB, {"KiB", "KB"}},
            {1, {"B", "byte", "bytes"}},
        },
};

const struct quantity quantity_ns = {
    .name = "duration",
    .example = "10s",
    .unit_names = "us, ms, s, min, h or d",
    .pattern = NUMBER_PATTERN "[NUMSHDnumshdµ][A-Za-z]*$",
    .units =
        (const struct unit[]){
            {DAY_NS, {"d", "day", "days"}},
            {HOUR_NS, {"h", "hr", "hour", "hours"}},
            {MINUTE_NS, {"min", "mins", "minute", "minutes"}},
            {SECOND_NS, {"s", "sec", "secs", "second", "seconds"}},
            {MILLISECOND_NS, {"ms"}},
            {MICROSECOND_NS, {"us", "µs"}},
            {1, {"ns"}},
        },
};

static const struct unit *unit_named(const struct quantity *quantity, const char *name)
{
    for (const struct unit *unit = quantity->units;; unit++) {
        for (const char *const *spelling = unit->spellings; *spelling; spelling++) {
            if (strcasecmp(name, *spelling) == 0) {
                return unit;
            }
        }
        if (unit->size == 1) {
            return NULL;
        }
    }
}

bool quantity_parse(const struct quantity *quantity, const json_t *json, long double *amount,
                    struct error *error)
{
    const char *text = json_string_value(json);
    if (!text) {
        return error_input(error, "a %s is text with a unit (%s); write it like \"%s\"",
                           quantity->name, quantity->unit_names, quantity->example);
    }
    char *end;
    long double number = strtold(text, &end);
    if (end == text || isnan(number) || *end == ',') {
        return error_input(
            error,
            "\"%.60s\" is no %s; write it like \"%s\", with a point for decimals and no separators",
            text, quantity->name, quantity->example);
    }
    const struct unit *unit = unit_named(quantity, end + strspn(end, " "));
    if (!unit) {
        return error_input(error, "%s unit in \"%.60s\"; write it like \"%s\", in %s",
                           *end ? "unknown" : "no", text, quantity->example, quantity->unit_names);
    }
    *amount = roundl(number * unit->size);
    return true;
}

json_t *quantity_json(const struct quantity *quantity, int64_t amount)
{
    if (amount == 0) {
        return json_string(quantity == &quantity_ns ? "0s" : "0B");
    }
    const struct unit *unit = quantity->units;
    while (amount % unit->size) {
        unit++;
    }
    if (quantity == &quantity_ns && unit->size == 1 && llabs(amount) < DAY_NS) {
        return json_sprintf("%.15gus", (double)amount / MICROSECOND_NS);
    }
    return json_sprintf("%" PRId64 "%s", amount / unit->size, unit->spellings[0]);
}

const char *quantity_unit(const struct quantity *quantity, double amount, double *size)
{
    const struct unit *unit = quantity->units;
    while (unit->size > 1 && (double)unit->size > amount) {
        unit++;
    }
    *size = (double)unit->size;
    return unit->spellings[0];
}

const char *quantity_pattern(const struct quantity *quantity)
{
    return quantity->pattern;
}
