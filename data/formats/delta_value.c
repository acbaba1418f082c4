#include "data/formats/delta_value.h"

#include "base/numbers.h"

#include <math.h>

typedef unsigned __int128 wide;

/* An ObjectId counts by the bytes of its counter and its time, in turn from the lowest. */
static const int object_id_bytes[] = {11, 3, 10, 2, 9, 1, 0};

/* Text counts from its last byte, and binary data from its first. What is too long counts as 0. */
static wide count_bytes(const void *bytes, uint32_t length, bool is_text)
{
    wide count = 0;
    for (uint32_t i = 0; length <= DELTA_BYTES && i < length; i++) {
        count = count << 8 | ((const uint8_t *)bytes)[is_text ? i : length - 1 - i];
    }
    return count;
}

static wide count_text(const char *text, uint32_t length)
{
    return *text ? count_bytes(text, length, true) : 0;
}

static wide count_of(const bson_value_t *value)
{
    wide count = 0;
    switch (value->value_type) {
    case BSON_TYPE_BOOL:
        return value->value.v_bool;
    case BSON_TYPE_INT32:
        return (wide)value->value.v_int32;
    case BSON_TYPE_INT64:
        return (wide)value->value.v_int64;
    case BSON_TYPE_DATE_TIME:
        return (wide)value->value.v_datetime;
    case BSON_TYPE_TIMESTAMP:
        return (wide)value->value.v_timestamp.timestamp << 32 | value->value.v_timestamp.increment;
    case BSON_TYPE_DECIMAL128:
        return (wide)value->value.v_decimal128.high << 64 | value->value.v_decimal128.low;
    case BSON_TYPE_UTF8:
        return count_text(value->value.v_utf8.str, value->value.v_utf8.len);
    case BSON_TYPE_CODE:
        return count_text(value->value.v_code.code, value->value.v_code.code_len);
    case BSON_TYPE_BINARY:
        return count_bytes(value->value.v_binary.data, value->value.v_binary.data_len, false);
    case BSON_TYPE_OID:
        for (size_t i = 0; i < COUNT_OF(object_id_bytes); i++) {
            count |= (wide)value->value.v_oid.bytes[object_id_bytes[i]] << 8 * i;
        }
        return count;
    default:
        return 0;
    }
}

void delta_value_reset(struct delta_value *last, const bson_value_t *literal)
{
    *last = (struct delta_value){.value = *literal, .count = count_of(literal)};
}

void delta_value_rescale(struct delta_value *last, int scale_index)
{
    static const double scales[DELTA_SCALES] = {0, 1, 10, 100, 1e4, 1e8};
    if (last->value.value_type == BSON_TYPE_DOUBLE) {
        uint64_t bits;
        memcpy(&bits, &last->value.value.v_double, sizeof bits);
        last->scale = scales[scale_index];
        last->count = scale_index ? (wide)llround(last->value.value.v_double * last->scale) : bits;
    }
}

static uint32_t write_text(struct delta_value *last)
{
    uint32_t length = 0;
    while (length < DELTA_BYTES && last->count >> 8 * length) {
        length++;
    }
    for (uint32_t i = 0; i < length; i++) {
        last->bytes[i] = (char)(last->count >> 8 * (length - 1 - i));
    }
    last->bytes[length] = '\0';
    return length;
}

static bool write_value(struct delta_value *last)
{
    bson_value_t *value = &last->value;
    uint64_t low = (uint64_t)last->count;
    switch (value->value_type) {
    case BSON_TYPE_BOOL:
        value->value.v_bool = low & 1;
        return true;
    case BSON_TYPE_INT32:
        value->value.v_int32 = (int32_t)low;
        return true;
    case BSON_TYPE_INT64:
        value->value.v_int64 = (int64_t)low;
        return true;
    case BSON_TYPE_DATE_TIME:
        value->value.v_datetime = (int64_t)low;
        return true;
    case BSON_TYPE_TIMESTAMP:
        value->value.v_timestamp.timestamp = (uint32_t)(low >> 32);
        value->value.v_timestamp.increment = (uint32_t)low;
        return true;
    case BSON_TYPE_DOUBLE:
        memcpy(&value->value.v_double, &low, sizeof low);
        if (last->scale > 0) {
            value->value.v_double = (double)(int64_t)low / last->scale;
        }
        return true;
    case BSON_TYPE_DECIMAL128:
        value->value.v_decimal128 =
            (bson_decimal128_t){.low = low, .high = (uint64_t)(last->count >> 64)};
        return true;
    case BSON_TYPE_UTF8:
        value->value.v_utf8.str = last->bytes;
        value->value.v_utf8.len = write_text(last);
        return true;
    case BSON_TYPE_CODE:
        value->value.v_code.code = last->bytes;
        value->value.v_code.code_len = write_text(last);
        return true;
    case BSON_TYPE_BINARY:
        for (size_t i = 0; i < DELTA_BYTES; i++) {
            last->bytes[i] = (char)(last->count >> 8 * i);
        }
        value->value.v_binary.data = (uint8_t *)last->bytes;
        return value->value.v_binary.data_len <= DELTA_BYTES;
    case BSON_TYPE_OID:
        for (size_t i = 0; i < COUNT_OF(object_id_bytes); i++) {
            value->value.v_oid.bytes[object_id_bytes[i]] = (uint8_t)(low >> 8 * i);
        }
        return true;
    default:
        return false;
    }
}

bool delta_value_advance(struct delta_value *last, wide difference)
{
    bson_type_t type = last->value.value_type;
    wide step = difference >> 1 ^ -(difference & 1);
    if (type == BSON_TYPE_DATE_TIME || type == BSON_TYPE_TIMESTAMP || type == BSON_TYPE_OID) {
        last->pace += (uint64_t)step;
        step = last->pace;
    }
    last->count += step;
    return !step || write_value(last);
}
