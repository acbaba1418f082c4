#include "base/format.h"

#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct unit {
    const char *name;
    double size;
    double from; /* the least amount that is written in this unit */
};

struct formatted format_count(double count)
{
    char digits[28];
    int length =
        snprintf(digits, sizeof digits, count < 1e21 && count > -1e21 ? "%.0f" : "%.0e", count);
    struct formatted out = {{0}};
    for (int i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0 && isdigit(digits[i - 1]) && isdigit(digits[i])) {
            out.text[at++] = ',';
        }
        out.text[at++] = digits[i];
    }
    return out;
}

static struct formatted in_units(double amount, const struct unit *units, size_t count)
{
    const struct unit *unit = &units[count - 1];
    while (unit > units && amount < unit->from) {
        unit--;
    }
    struct formatted out;
    amount /= unit->size;
    snprintf(out.text, sizeof out.text, amount < 100 ? "%.3g %s" : "%.0f %s", amount, unit->name);
    return out;
}

struct formatted format_bytes(double bytes)
{
    static const struct unit units[] = {
        {"B", 1, 0}, {"KiB", KIB, KIB}, {"MiB", MIB, MIB}, {"GiB", GIB, GIB}, {"TiB", TIB, TIB},
    };
    return in_units(bytes, units, COUNT_OF(units));
}

struct formatted format_duration(double ns)
{
    static const struct unit units[] = {
        {"us", 1e3, 0},       {"ms", 1e6, 1e6},      {"s", 1e9, 1e9},
        {"min", 60e9, 120e9}, {"h", 3600e9, 7200e9}, {"d", 86400e9, 172800e9},
    };
    return ns == 0 ? (struct formatted){"0 s"} : in_units(ns, units, COUNT_OF(units));
}

struct formatted format_shard(int64_t shard)
{
    struct formatted out;
    snprintf(out.text, sizeof out.text, "shard%02" PRId64, shard + 1);
    return out;
}
