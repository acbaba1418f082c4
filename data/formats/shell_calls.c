#include "data/formats/shell_calls.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/dates.h"
#include "data/formats/extended_json.h"

#include <ctype.h>
#include <errno.h>

/* The first string, the first two whole numbers and the first document among the arguments. */
struct call {
    const bson_t *arguments;
    const char *text;
    uint32_t text_length;
    int64_t integers[2];
    size_t integer_count;
    bson_t document;
    bool has_document;
};

static bool argument(const struct call *call, const char *path, bson_iter_t *found)
{
    bson_iter_t all;
    return bson_iter_init(&all, call->arguments) && bson_iter_find_descendant(&all, path, found);
}

bool shell_is_wrapper(const char *key)
{
    static const char *const wrappers[] = {
        "$oid",    "$date",   "$numberLong", "$numberInt", "$numberDouble",      "$numberDecimal",
        "$binary", "$uuid",   "$timestamp",  "$minKey",    "$regularExpression", "$maxKey",
        "$code",   "$symbol", "$undefined",  "$dbPointer"};
    for (size_t i = 0; *key == '$' && i < COUNT_OF(wrappers); i++) {
        if (!strcmp(key, wrappers[i])) {
            return true;
        }
    }
    return false;
}

bool shell_wrapper_append(struct shell_slot slot, const bson_t *wrapper)
{
    char *json = bson_as_relaxed_extended_json(wrapper, NULL);
    bool appended = json && extended_json_append(SLOT(slot), json);
    bson_free(json);
    return appended;
}

static bool object_id(struct shell_slot slot, const struct call *call)
{
    bson_oid_t id;
    if (call->text_length != 2 * sizeof id || !bson_oid_is_valid(call->text, call->text_length)) {
        return false;
    }
    bson_oid_init_from_string(&id, call->text);
    return bson_append_oid(SLOT(slot), &id);
}

static bool date(struct shell_slot slot, const struct call *call)
{
    int64_t milliseconds = call->integers[0];
    return (call->text ? date_from_text(call->text, call->text_length, &milliseconds)
                       : call->integer_count == 1) &&
           bson_append_date_time(SLOT(slot), milliseconds);
}

static bool integer_of(const struct call *call, int64_t *integer)
{
    if (!call->text) {
        *integer = call->integers[0];
        return call->integer_count == 1;
    }
    char *end;
    errno = 0;
    *integer = strtoll(call->text, &end, 10);
    return end != call->text && !*end && !errno;
}

static bool int32(struct shell_slot slot, const struct call *call)
{
    int64_t integer;
    return integer_of(call, &integer) && integer == (int32_t)integer &&
           bson_append_int32(SLOT(slot), (int32_t)integer);
}

static bool int64(struct shell_slot slot, const struct call *call)
{
    int64_t integer;
    return integer_of(call, &integer) && bson_append_int64(SLOT(slot), integer);
}

static bool real(struct shell_slot slot, const struct call *call)
{
    bson_iter_t number;
    return argument(call, "0", &number) && BSON_ITER_HOLDS_NUMBER(&number) &&
           bson_append_double(SLOT(slot), bson_iter_as_double(&number));
}

static bool decimal(struct shell_slot slot, const struct call *call)
{
    char digits[32] = "";
    bson_iter_t number;
    if (argument(call, "0", &number) && BSON_ITER_HOLDS_NUMBER(&number)) {
        /* The shells keep 15 digits of a decimal that is not in quotes. */
        snprintf(digits, sizeof digits, "%.15g", bson_iter_as_double(&number));
    }
    bson_decimal128_t parsed;
    return bson_decimal128_from_string(call->text ? call->text : digits, &parsed) &&
           bson_append_decimal128(SLOT(slot), &parsed);
}

static bool timestamp(struct shell_slot slot, const struct call *call)
{
    bson_iter_t t, i;
    if (!(argument(call, "0.t", &t) && argument(call, "0.i", &i)) &&
        !(argument(call, "0", &t) && argument(call, "1", &i))) {
        return false;
    }
    return BSON_ITER_HOLDS_INT(&t) && BSON_ITER_HOLDS_INT(&i) &&
           bson_append_timestamp(SLOT(slot), (uint32_t)bson_iter_as_int64(&t),
                                 (uint32_t)bson_iter_as_int64(&i));
}

/* Dashes are passed over, as a UUID has them. */
static bool append_hexadecimal(struct shell_slot slot, const struct call *call, int64_t subtype)
{
    uint8_t *bytes = memory_allocate(call->text_length / 2 + 1, 1);
    uint32_t digits = 0;
    bool valid = call->text && (uint64_t)subtype <= UINT8_MAX;
    for (uint32_t i = 0; valid && i < call->text_length; i++) {
        int digit = tolower((unsigned char)call->text[i]);
        if (digit != '-') {
            valid = isxdigit(digit);
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 |
                                          (isdigit(digit) ? digit - '0' : digit - 'a' + 10));
            digits++;
        }
    }
    valid = valid && digits % 2 == 0 &&
            bson_append_binary(SLOT(slot), (bson_subtype_t)subtype, bytes, digits / 2);
    free(bytes);
    return valid;
}

static bool hexadecimal(struct shell_slot slot, const struct call *call)
{
    return append_hexadecimal(slot, call, call->integers[0]);
}

static bool uuid(struct shell_slot slot, const struct call *call)
{
    return append_hexadecimal(slot, call, BSON_SUBTYPE_UUID);
}

static bool legacy_uuid(struct shell_slot slot, const struct call *call)
{
    return append_hexadecimal(slot, call, BSON_SUBTYPE_UUID_DEPRECATED);
}

static bool md5(struct shell_slot slot, const struct call *call)
{
    return append_hexadecimal(slot, call, BSON_SUBTYPE_MD5);
}

static bool base64(struct shell_slot slot, const struct call *call)
{
    if (!call->text || (uint64_t)call->integers[0] > UINT8_MAX) {
        return false;
    }
    char subtype[3];
    snprintf(subtype, sizeof subtype, "%02x", (uint8_t)call->integers[0]);
    bson_t *wrapper = BCON_NEW("$binary", "{", "base64", BCON_UTF8(call->text), "subType",
                               BCON_UTF8(subtype), "}");
    bool appended = shell_wrapper_append(slot, wrapper);
    bson_destroy(wrapper);
    return appended;
}

static bool string(struct shell_slot slot, const struct call *call)
{
    return call->text && bson_append_utf8(SLOT(slot), call->text, (int)call->text_length);
}

static bool symbol(struct shell_slot slot, const struct call *call)
{
    return call->text && bson_append_symbol(SLOT(slot), call->text, (int)call->text_length);
}

static bool code(struct shell_slot slot, const struct call *call)
{
    return call->text && bson_append_code_with_scope(SLOT(slot), call->text,
                                                     call->has_document ? &call->document : NULL);
}

static const char *text_argument(const struct call *call, const char *index)
{
    bson_iter_t text;
    return argument(call, index, &text) && BSON_ITER_HOLDS_UTF8(&text) ? bson_iter_utf8(&text, NULL)
                                                                       : NULL;
}

static bool regex(struct shell_slot slot, const struct call *call)
{
    return call->text && bson_append_regex(SLOT(slot), call->text, text_argument(call, "1"));
}

static bool reference(struct shell_slot slot, const struct call *call)
{
    bson_iter_t id;
    if (!call->text || !argument(call, "1", &id)) {
        return false;
    }
    bson_t members;
    bson_append_document_begin(SLOT(slot), &members);
    BSON_APPEND_UTF8(&members, "$ref", call->text);
    bson_append_iter(&members, "$id", -1, &id);
    const char *database = text_argument(call, "2");
    if (database) {
        BSON_APPEND_UTF8(&members, "$db", database);
    }
    return bson_append_document_end(slot.document, &members);
}

static bool min_key(struct shell_slot slot, const struct call *call)
{
    return bson_empty(call->arguments) && bson_append_minkey(SLOT(slot));
}

static bool max_key(struct shell_slot slot, const struct call *call)
{
    return bson_empty(call->arguments) && bson_append_maxkey(SLOT(slot));
}

static const struct {
    const char *name;
    bool (*append)(struct shell_slot slot, const struct call *call);
} calls[] = {
    {"ObjectId", object_id},
    {"ObjectID", object_id},
    {"ISODate", date},
    {"Date", date},
    {"NumberInt", int32},
    {"Int32", int32},
    {"NumberLong", int64},
    {"Long", int64},
    {"Long.fromString", int64},
    {"Double", real},
    {"NumberDecimal", decimal},
    {"Decimal128", decimal},
    {"Timestamp", timestamp},
    {"UUID", uuid},
    {"LUUID", legacy_uuid},
    {"MD5", md5},
    {"HexData", hexadecimal},
    {"Binary.createFromHexString", hexadecimal},
    {"BinData", base64},
    {"Binary.createFromBase64", base64},
    /* mongosh 1 prints Binary(Buffer.from("6162", "hex"), 0). */
    {"Binary", hexadecimal},
    {"Buffer.from", string},
    {"BSONSymbol", symbol},
    {"Code", code},
    {"RegExp", regex},
    {"BSONRegExp", regex},
    {"DBRef", reference},
    {"MinKey", min_key},
    {"MaxKey", max_key},
};

static void sort_arguments(struct call *call)
{
    bson_iter_t each;
    bson_iter_init(&each, call->arguments);
    while (bson_iter_next(&each)) {
        if (BSON_ITER_HOLDS_UTF8(&each) && !call->text) {
            call->text = bson_iter_utf8(&each, &call->text_length);
        } else if (BSON_ITER_HOLDS_INT(&each) && call->integer_count < COUNT_OF(call->integers)) {
            call->integers[call->integer_count++] = bson_iter_as_int64(&each);
        } else if (BSON_ITER_HOLDS_DOCUMENT(&each) && !call->has_document) {
            const bson_value_t *inner = bson_iter_value(&each);
            call->has_document = bson_init_static(&call->document, inner->value.v_doc.data,
                                                  inner->value.v_doc.data_len);
        }
    }
}

bool shell_call_append(struct shell_slot slot, const char *name, const bson_t *arguments)
{
    struct call call = {.arguments = arguments};
    sort_arguments(&call);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!strcmp(name, calls[i].name)) {
            return calls[i].append(slot, &call);
        }
    }
    return false;
}
