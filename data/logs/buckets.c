#include "data/logs/buckets.h"

#include "data/logs/members.h"

#define UNPACK "$_internalUnpackBucket"

/* Conditions on a bucket's _id and bounds are left out, as they only repeat conditions on the
 * measurements. */
static void append_filter(bson_t *to, const bson_iter_t *filter, const char *meta_field)
{
    bson_iter_t member, branch;
    for (bool entered = element_enter(filter, &member); entered && bson_iter_next(&member);) {
        const char *key = bson_iter_key(&member);
        if (!strcmp(key, "meta") || text_starts_with(key, "meta.")) {
            char *name =
                bson_strdup_printf("%s%s", meta_field ? meta_field : "meta", key + strlen("meta"));
            bson_append_iter(to, name, -1, &member);
            bson_free(name);
        } else if ((!strcmp(key, "$and") || !strcmp(key, "$or")) &&
                   element_enter(&member, &branch)) {
            bson_t branches, one;
            bson_append_array_begin(to, key, -1, &branches);
            while (bson_iter_next(&branch)) {
                bson_append_document_begin(&branches, bson_iter_key(&branch), -1, &one);
                append_filter(&one, &branch, meta_field);
                bson_append_document_end(&branches, &one);
            }
            bson_append_array_end(to, &branches);
        } else if (strcmp(key, "_id") != 0 && !text_starts_with(key, "control.")) {
            bson_append_iter(to, NULL, 0, &member);
        }
    }
}

void buckets_append_stages(bson_t *to, const bson_iter_t *stages, const char *meta_field)
{
    bson_iter_t stage, filter;
    for (bool entered = element_enter(stages, &stage); entered && bson_iter_next(&stage);) {
        const char *named = element_text(&stage, UNPACK ".metaField");
        meta_field = *named ? named : meta_field;
    }
    bool packed = true;
    for (bool entered = element_enter(stages, &stage); entered && bson_iter_next(&stage);) {
        bson_t item, match;
        bool unpacks = !strcmp(member_first_key(&stage), UNPACK);
        if (!unpacks && !(packed && element_find(&stage, "$match", &filter))) {
            bson_append_iter(to, NULL, 0, &stage);
            continue;
        }
        bson_append_document_begin(to, bson_iter_key(&stage), -1, &item);
        BSON_APPEND_DOCUMENT_BEGIN(&item, "$match", &match);
        if (!unpacks) {
            append_filter(&match, &filter, meta_field);
        } else if (element_find(&stage, UNPACK ".eventFilter", &filter)) {
            members_append_all(&match, &filter);
        }
        bson_append_document_end(&item, &match);
        bson_append_document_end(to, &item);
        packed &= !unpacks;
    }
}
