#include "models/values/hash.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/values/decimal.h"

#include <endian.h>
#include <math.h>
#include <md5.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 32, BLOCK_WORDS = 16, LENGTH_WORD = 14, SHORT_WORDS = 6, ONE_BLOCK_BYTES = 55 };

typedef uint32_t lanes __attribute__((vector_size(4 * LANES)));

/* What is hashed. Bytes past the capacity are counted but not written. */
struct message {
    uint8_t *bytes;
    size_t size, capacity;
};

static inline void put(struct message *message, const void *bytes, size_t size)
{
    if (size && message->size + size <= message->capacity) {
        memcpy(message->bytes + message->size, bytes, size);
    }
    message->size += size;
}

static inline void put_int32(struct message *message, int64_t number)
{
    uint32_t little = htole32((uint32_t)number);
    put(message, &little, sizeof little);
}

static inline void put_int64(struct message *message, int64_t number)
{
    uint64_t little = htole64((uint64_t)number);
    put(message, &little, sizeof little);
}

/* The server clamps, except that it lets exactly 2^63 wrap. */
static int64_t truncate_real(double real)
{
    if (isnan(real)) {
        return 0;
    }
    if (real > 0x1p63) {
        return INT64_MAX;
    }
    return real == 0x1p63 || real < -0x1p63 ? INT64_MIN : (int64_t)real;
}

int64_t hash_whole_number(const struct value *number)
{
    return value_is_decimal(number)     ? decimal_round(decimal_from_bytes(number->bytes))
           : number->type == VALUE_REAL ? truncate_real(number->real)
                                        : number->integer;
}

static void put_payload(struct message *message, const struct value *value)
{
    switch (value->type) {
    case VALUE_INTEGER:
    case VALUE_DATE:
    case VALUE_TIMESTAMP:
        put_int64(message, value->integer);
        break;
    case VALUE_REAL:
        put_int64(message, hash_whole_number(value));
        break;
    case VALUE_STRING:
    case VALUE_CODE:
        put_int32(message, value->length + 1);
        put(message, value->bytes, value->length);
        put(message, "", 1);
        break;
    case VALUE_BINARY:
        put_int32(message, value_binary_length(value));
        put(message, &(uint8_t){(uint8_t)value->integer}, 1);
        if (value_binary_length(value) > value->length) {
            put_int32(message, value->length);
        }
        put(message, value->bytes, value->length);
        break;
    case VALUE_OBJECT_ID:
    case VALUE_REGEX:
        put(message, value->bytes, value->length);
        break;
    case VALUE_BOOL:
        put(message, &(uint8_t){value->integer != 0}, 1);
        break;
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        for (const struct member *m = value->members; m < value->members + value->length; m++) {
            put_int32(message, value_rank(m->value.type));
            put(message, m->name, strlen(m->name) + 1);
            put_payload(message, &m->value);
        }
        put_int32(message, 0);
        break;
    default:
        break;
    }
}

static inline void put_value(struct message *message, const struct value *value)
{
    put_int32(message, 0); /* the seed */
    put_int32(message, value_rank(value->type));
    put_payload(message, value);
}

static int64_t hash_long(const struct value *value, size_t size)
{
    struct message message = {memory_allocate(size, 1), 0, size};
    put_value(&message, value);
    MD5_CTX context;
    uint64_t digest[2];
    MD5Init(&context);
    MD5Update(&context, message.bytes, size);
    MD5Final((uint8_t *)digest, &context);
    free(message.bytes);
    return (int64_t)le64toh(digest[0]);
}

#if defined(__x86_64__) && !defined(__clang__)
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

/* RFC 1321 on one block in every lane. Gives the digest's first two words. The message starts with
 * a zero word, and ends before word `words`; leaving out the zeros saves a tenth of the time. */
ALWAYS_INLINE void md5_lanes(const lanes block[BLOCK_WORDS], int words, lanes digest[2])
{
    static const uint32_t start[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    static const int turns[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const int first_word[4] = {0, 1, 5, 0};
    static const int word_stride[4] = {1, 5, 3, 7};
    lanes a = (lanes){0} + start[0];
    lanes b = (lanes){0} + start[1];
    lanes c = (lanes){0} + start[2];
    lanes d = (lanes){0} + start[3];
    /* Unrolled, so that the compiler works out the sines and the indexes. */
#pragma GCC unroll 64
    for (int step = 0; step < 64; step++) {
        int round = step / 16;
        int word = (first_word[round] + word_stride[round] * step) % BLOCK_WORDS;
        lanes sum = a + ((uint32_t)(fabs(sin(step + 1)) * 0x1p32) - (round == 3));
        if ((word > 0 && word < words) || word == LENGTH_WORD) {
            sum += block[word];
        }
        if (round < 2) {
            sum += round == 0 ? d ^ (b & (c ^ d)) : c ^ (d & (b ^ c));
        } else if (round == 2) {
            sum += b ^ c ^ d;
        } else {
            sum -= c ^ (~b & d); /* The RFC's term is this one's complement, or minus it less 1. */
        }
        int turn = turns[round][step % 4];
        a = d;
        d = c;
        c = b;
        b += sum << turn | sum >> (32 - turn);
    }
    digest[0] = a + start[0];
    digest[1] = b + start[1];
}

FOR_EACH_VECTOR_WIDTH static void md5_any(const lanes block[BLOCK_WORDS], lanes digest[2])
{
    md5_lanes(block, LENGTH_WORD, digest);
}

FOR_EACH_VECTOR_WIDTH static void md5_short(const lanes block[BLOCK_WORDS], lanes digest[2])
{
    md5_lanes(block, SHORT_WORDS, digest);
}

/* The hashes of the first `count` lanes. Their messages end before word `words`. */
ALWAYS_INLINE void hash_lanes(const lanes block[BLOCK_WORDS], size_t words, size_t count,
                              int64_t *hashes)
{
    lanes digest[2];
    (words <= SHORT_WORDS ? md5_short : md5_any)(block, digest);
    for (size_t lane = 0; lane < count; lane++) {
        hashes[lane] = (int64_t)((uint64_t)digest[1][lane] << 32 | digest[0][lane]);
    }
}

static void hash_group(const struct value *values, size_t count, int64_t *hashes)
{
    uint32_t messages[LANES][BLOCK_WORDS] = {{0}};
    size_t sizes[LANES] = {0};
    size_t longest = 0;
    for (size_t lane = 0; lane < count; lane++) {
        struct message message = {(uint8_t *)messages[lane], 0, ONE_BLOCK_BYTES};
        put_value(&message, &values[lane]);
        sizes[lane] = message.size;
        if (message.size <= ONE_BLOCK_BYTES) {
            message.bytes[message.size] = 0x80;
            longest = message.size > longest ? message.size : longest;
        }
    }
    lanes block[BLOCK_WORDS] = {{0}};
    for (size_t word = 1; word <= longest / 4; word++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            block[word][lane] = le32toh(messages[lane][word]);
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        block[LENGTH_WORD][lane] = (uint32_t)sizes[lane] * 8;
    }
    if (longest) {
        hash_lanes(block, longest / 4 + 1, count, hashes);
    }
    for (size_t lane = 0; lane < count; lane++) {
        if (sizes[lane] > ONE_BLOCK_BYTES) {
            hashes[lane] = hash_long(&values[lane], sizes[lane]);
        }
    }
}

/* One value takes half as long without the other lanes. */
static int64_t hash_alone(const struct value *value)
{
    uint32_t block[BLOCK_WORDS] = {0};
    struct message message = {(uint8_t *)block, 0, ONE_BLOCK_BYTES};
    put_value(&message, value);
    if (message.size > ONE_BLOCK_BYTES) {
        return hash_long(value, message.size);
    }
    message.bytes[message.size] = 0x80;
    block[LENGTH_WORD] = htole32((uint32_t)message.size * 8);
    MD5_CTX context;
    MD5Init(&context);
    MD5Transform(context.state, message.bytes);
    return (int64_t)((uint64_t)context.state[1] << 32 | context.state[0]);
}

void hash_values(const struct value *values, size_t count, int64_t *hashes)
{
    if (count == 1) {
        *hashes = hash_alone(values);
        return;
    }
    for (size_t done = 0; done < count; done += LANES) {
        hash_group(values + done, count - done < LANES ? count - done : LANES, hashes + done);
    }
}

ALWAYS_INLINE void hash_words(uint32_t rank, const uint8_t *payloads, size_t words, size_t count,
                              int64_t *hashes)
{
    lanes block[BLOCK_WORDS] = {
        [1] = (lanes){0} + rank, [LENGTH_WORD] = (lanes){0} + (uint32_t)(2 + words) * 32};
    block[2 + words] += 0x80;
    for (size_t done = 0; done < count; done += LANES, payloads += 4 * words * LANES) {
        size_t size = count - done < LANES ? count - done : LANES;
        for (size_t lane = 0; lane < size; lane++) {
            for (size_t word = 0; word < words; word++) {
                uint32_t little;
                memcpy(&little, payloads + 4 * (lane * words + word), sizeof little);
                block[2 + word][lane] = le32toh(little);
            }
        }
        hash_lanes(block, 3 + words, size, hashes + done);
    }
}

FOR_EACH_PROCESSOR void hash_payloads(enum value_type type, const void *payloads, size_t count,
                                      int64_t *hashes)
{
    /* Two calls, so that each is compiled for its own width. */
    if (type == VALUE_OBJECT_ID) {
        hash_words((uint32_t)value_rank(type), payloads, 3, count, hashes);
    } else {
        hash_words((uint32_t)value_rank(type), payloads, 2, count, hashes);
    }
}

FOR_EACH_PROCESSOR void hash_texts(const void *rows, size_t length, size_t count, int64_t *hashes)
{
    enum { TEXT_WORD = 3 }; /* after the seed, the rank and the length */
    size_t size = 4 * TEXT_WORD + length + 1;
    lanes block[BLOCK_WORDS] = {[1] = (lanes){0} + (uint32_t)value_rank(VALUE_STRING),
                                [2] = (lanes){0} + (uint32_t)(length + 1),
                                [LENGTH_WORD] = (lanes){0} + (uint32_t)size * 8};
    for (size_t done = 0; done < count; done += LANES) {
        size_t lanes_used = count - done < LANES ? count - done : LANES;
        for (size_t word = 0; TEXT_WORD + word <= size / 4; word++) {
            for (size_t lane = 0; lane < lanes_used; lane++) {
                uint32_t little;
                memcpy(&little, (const char *)rows + HASH_ROW_BYTES * (done + lane) + 4 * word,
                       sizeof little);
                block[TEXT_WORD + word][lane] = le32toh(little);
            }
        }
        block[size / 4] |= 0x80U << size % 4 * 8;
        hash_lanes(block, size / 4 + 1, lanes_used, hashes + done);
    }
}
