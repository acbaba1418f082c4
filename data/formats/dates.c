#include "data/formats/dates.h"

#include <ctype.h>

struct scan {
    const char *next, *end;
};

static bool take(struct scan *scan, char wanted)
{
    bool found = scan->next < scan->end && *scan->next == wanted;
    scan->next += found;
    return found;
}

static bool at_digit(const struct scan *scan)
{
    return scan->next < scan->end && isdigit((unsigned char)*scan->next);
}

static bool take_number(struct scan *scan, int digits_min, int digits_max, int max, int *number)
{
    int digits = 0;
    for (*number = 0; digits < digits_max && at_digit(scan); digits++) {
        *number = *number * 10 + (*scan->next++ - '0');
    }
    return digits >= digits_min && *number <= max;
}

/* timegm takes a lock, which threads that decode JSON would fight over. */
static int64_t days_since_1970(int year, int month, int day)
{
    static const int before[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    int64_t years = year + 400 - (month < 3); /* from March, so that a leap day comes last */
    return years * 365 + years / 4 - years / 100 + years / 400 + before[month - 1] + day - 865566;
}

static bool take_day(struct scan *scan, int64_t *milliseconds)
{
    int year, month, day;
    if (!take_number(scan, 4, 4, 9999, &year)) {
        return false;
    }
    char separator = take(scan, '/') ? '/' : '-';
    if ((separator == '-' && !take(scan, '-')) || !take_number(scan, 1, 2, 12, &month) ||
        !take(scan, separator) || !take_number(scan, 1, 2, 31, &day) || !month || !day) {
        return false;
    }
    int64_t days = days_since_1970(year, month, day);
    *milliseconds = days * 86400000;
    return days < days_since_1970(year + month / 12, month % 12 + 1, 1);
}

static bool take_time(struct scan *scan, int64_t *milliseconds)
{
    int hour, minute, second = 0;
    if (!take_number(scan, 1, 2, 24, &hour) || !take(scan, ':') ||
        !take_number(scan, 2, 2, 59, &minute) ||
        (take(scan, ':') && !take_number(scan, 2, 2, 60, &second))) {
        return false;
    }
    *milliseconds += ((hour * 60 + minute) * 60 + second) * 1000;
    if (take(scan, '.')) {
        for (int64_t unit = 100; at_digit(scan); unit /= 10) {
            *milliseconds += (*scan->next++ - '0') * unit;
        }
    }
    return true;
}

static bool take_offset(struct scan *scan, int64_t *milliseconds)
{
    if (take(scan, 'Z') || take(scan, 'z') || scan->next == scan->end) {
        return true;
    }
    int sign = take(scan, '+') ? 1 : -take(scan, '-');
    int hours, minutes;
    if (!sign || !take_number(scan, 2, 2, 23, &hours)) {
        return false;
    }
    bool valid = take_number(scan, take(scan, ':') ? 2 : 0, 2, 59, &minutes);
    *milliseconds -= sign * (hours * 60 + minutes) * 60000;
    return valid;
}

bool date_from_text(const char *text, size_t length, int64_t *milliseconds)
{
    struct scan scan = {text, text + length};
    if (!take_day(&scan, milliseconds)) {
        return false;
    }
    if ((take(&scan, 'T') || take(&scan, 't') || take(&scan, ' ')) &&
        !(take_time(&scan, milliseconds) && take_offset(&scan, milliseconds))) {
        return false;
    }
    return scan.next == scan.end;
}
