/* Commands to a server, and the parts of their replies. */
#pragma once

#include "real/driver/library.h"

/* Starts the driver library, with its log silenced, as that may quote a connection string. */
bool mongo_init(struct error *error);

/* Sets the options that change what a request costs, so that all measurements are alike: writes are
 * not retryable, and reads go to the primary with the default concern. */
void mongo_standardize(mongoc_uri_t *uri);

/* A user's connection string, with those options set. No error quotes it. */
mongoc_uri_t *mongo_parse_uri(const char *text, struct error *error);

/* The address of the one server at this port of 127.0.0.1, and how long a request to it may take.
 */
mongoc_uri_t *mongo_loopback(int port, int64_t limit_ns);

/* Clients connect on first use. */
mongoc_client_t *mongo_open(const mongoc_uri_t *uri, struct error *error);
mongoc_client_t *mongo_connect(int port, int64_t limit_ns);

/* Runs a command and destroys it. A write that the reply reports as failed is an error too. `reply`
 * may be NULL; otherwise the caller destroys it, whatever the outcome. */
bool mongo_run(mongoc_client_t *client, const char *database, bson_t *command, bson_t *reply,
               struct error *error);

static inline bool mongo_admin(mongoc_client_t *client, bson_t *command, struct error *error)
{
    return mongo_run(client, "admin", command, NULL, error);
}

/* Runs a command and destroys it, for one number of its reply. */
bool mongo_number(mongoc_client_t *client, const char *database, bson_t *command, const char *path,
                  int64_t *number, struct error *error);

/* The server's version, such as "8.0.23". */
bool mongo_version(mongoc_client_t *client, char *version, size_t size, struct error *error);

/* Calls `visit` for each match in a collection of the config database, in the order of a field.
 * Destroys the filter. */
bool mongo_each_config(mongoc_client_t *router, const char *collection, bson_t *filter,
                       const char *order, void (*visit)(void *context, const bson_t *document),
                       void *context, struct error *error);

/* Members by dotted path. A missing one is 0, "" or an empty document; the last two are loans. */
int64_t member_number(const bson_t *document, const char *path);
const char *member_text(const bson_t *document, const char *path);
void member_document(const bson_t *document, const char *path, bson_t *member);

/* The same for the element at which an iterator stands. An array counts as a document. */
void element_document(const bson_iter_t *element, bson_t *document);
