#include "real/driver/scratch.h"

#include "real/driver/interrupt.h"

#include <stdio.h>
#include <string.h>

#define CLAIM_COLLECTION "shardsim_claim"
#define PROBE_PREFIX "shardsim_probe_"
#define DATABASE_IN_SHELL "db.getSiblingDB(\"%s\")"

enum { NAME_LENGTH_MAX = 63 };

bool scratch_init(struct scratch *scratch, const char *database, struct error *error)
{
    size_t length = strspn(database, "abcdefghijklmnopqrstuvwxyz"
                                     "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (!length || database[length] || length > NAME_LENGTH_MAX) {
        return error_input(error, "--database takes a name of 1 to %d letters, digits, _ and -",
                           NAME_LENGTH_MAX);
    }
    if (!strcasecmp(database, "admin") || !strcasecmp(database, "config") ||
        !strcasecmp(database, "local")) {
        return error_input(error, "--database %s is MongoDB's own; name an unused one", database);
    }
    *scratch = (struct scratch){.database = database};
    bson_oid_t unique;
    bson_oid_init(&unique, NULL);
    bson_oid_to_string(&unique, scratch->token);
    snprintf(scratch->if_left, sizeof scratch->if_left,
             "the scratch database %s may be left; remove it in mongosh with " DATABASE_IN_SHELL
             ".dropDatabase()",
             database, database);
    return true;
}

struct contents {
    bool ours;         /* it has collections that some run of shardsim made */
    char foreign[128]; /* one that no run made, or "" */
};

static bool first_collection(const struct scratch *scratch, mongoc_client_t *router, bool ours,
                             char name[128], struct error *error)
{
    const char *pattern = ours ? "^(" CLAIM_COLLECTION "$|" PROBE_PREFIX "[0-9a-f]{24}_)"
                               : "^(?!" CLAIM_COLLECTION "$|" PROBE_PREFIX "[0-9a-f]{24}_)";
    bson_t reply;
    bool ok = mongo_run(router, scratch->database,
                        BCON_NEW("listCollections", BCON_INT32(1), "nameOnly", BCON_BOOL(true),
                                 "filter", "{", "name", BCON_REGEX(pattern, ""), "}"),
                        &reply, error);
    snprintf(name, 128, "%s", member_text(&reply, "cursor.firstBatch.0.name"));
    bson_destroy(&reply);
    return ok;
}

static bool read_contents(const struct scratch *scratch, mongoc_client_t *router,
                          struct contents *contents, struct error *error)
{
    char ours[128] = "";
    bool ok = first_collection(scratch, router, true, ours, error) &&
              first_collection(scratch, router, false, contents->foreign, error);
    contents->ours = *ours;
    return ok;
}

static bool refuse_taken(const struct scratch *scratch, struct error *error)
{
    return error_system(error,
                        "another run of calibrate is using the database %s, or did not clean up; "
                        "if none is running, remove it in mongosh with " DATABASE_IN_SHELL
                        ".dropDatabase()",
                        scratch->database, scratch->database);
}

static void set_claimed(struct scratch *scratch, bool claimed)
{
    scratch->claimed = claimed;
    interrupt_last_words(claimed ? scratch->if_left : NULL);
}

bool scratch_claim(struct scratch *scratch, mongoc_client_t *router, struct error *error)
{
    struct contents contents;
    if (!read_contents(scratch, router, &contents, error)) {
        return false;
    }
    if (*contents.foreign) {
        return error_input(error,
                           "the database %s holds the collection %s, which is not shardsim's; name "
                           "an unused database with --database",
                           scratch->database, contents.foreign);
    }
    if (contents.ours) {
        return refuse_taken(scratch, error);
    }
    set_claimed(scratch, true);
    bson_t reply;
    bool ok = mongo_run(router, scratch->database,
                        BCON_NEW("insert", CLAIM_COLLECTION, "documents", "[", "{", "_id", "claim",
                                 "run", BCON_UTF8(scratch->token), "}", "]", "writeConcern", "{",
                                 "w", "majority", "}"),
                        &reply, error);
    bool taken = member_number(&reply, "writeErrors.0.code") == MONGOC_ERROR_DUPLICATE_KEY;
    scratch->unanswered = !bson_has_field(&reply, "ok");
    bson_destroy(&reply);
    if (taken) {
        set_claimed(scratch, false);
        return refuse_taken(scratch, error);
    }
    return ok;
}

static bool drop(const struct scratch *scratch, mongoc_client_t *router, const char *collection,
                 struct error *error)
{
    enum { NAMESPACE_NOT_FOUND = 26 };
    bson_t reply;
    bool ok = mongo_run(router, scratch->database, BCON_NEW("drop", BCON_UTF8(collection)), &reply,
                        error) ||
              member_number(&reply, "code") == NAMESPACE_NOT_FOUND;
    bson_destroy(&reply);
    return ok;
}

static bool drop_latest(const struct scratch *scratch, mongoc_client_t *router, struct error *error)
{
    return !scratch->collections || drop(scratch, router, scratch->collection, error);
}

bool scratch_next_collection(struct scratch *scratch, mongoc_client_t *router, struct error *error)
{
    if (!drop_latest(scratch, router, error)) {
        return false;
    }
    snprintf(scratch->collection, sizeof scratch->collection, PROBE_PREFIX "%s_%d", scratch->token,
             ++scratch->collections);
    return true;
}

/* If the insert got no answer, the claim that is there may be a rival's. */
static bool count_rivals(const struct scratch *scratch, mongoc_client_t *router, int64_t *rivals,
                         struct error *error)
{
    return mongo_number(router, scratch->database,
                        BCON_NEW("count", CLAIM_COLLECTION, "query", "{", "run", "{", "$ne",
                                 BCON_UTF8(scratch->token), "}", "}"),
                        "n", rivals, error);
}

/* Somebody has stored a collection here meanwhile, so the database must stay. */
static bool drop_only_ours(struct scratch *scratch, mongoc_client_t *router, struct error *error)
{
    interrupt_last_words(NULL);
    snprintf(scratch->if_left, sizeof scratch->if_left,
             "scratch collections may be left in the database %s; remove them in mongosh with "
             "[\"" PROBE_PREFIX "%s_%d\", \"" CLAIM_COLLECTION "\"].map(name => " DATABASE_IN_SHELL
             "[name].drop())",
             scratch->database, scratch->token, scratch->collections, scratch->database);
    interrupt_last_words(scratch->if_left);
    return drop_latest(scratch, router, error) && drop(scratch, router, CLAIM_COLLECTION, error);
}

bool scratch_release(struct scratch *scratch, mongoc_client_t *router, struct error *error)
{
    /* It looks again after each drop, as a write that was held up can bring a collection back. */
    while (scratch->claimed) {
        struct contents contents;
        int64_t rivals;
        if (!read_contents(scratch, router, &contents, error) ||
            !count_rivals(scratch, router, &rivals, error)) {
            return false;
        }
        if (scratch->unanswered && !contents.ours) {
            return error_system(error, "a write is still under way");
        }
        scratch->unanswered = false;
        if (rivals || !contents.ours) {
            set_claimed(scratch, false);
        } else if (!(*contents.foreign
                         ? drop_only_ours(scratch, router, error)
                         : mongo_run(router, scratch->database,
                                     BCON_NEW("dropDatabase", BCON_INT32(1)), NULL, error))) {
            return false;
        }
    }
    return true;
}
