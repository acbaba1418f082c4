/* libmongoc, loaded when it is first needed. Linked in, it would start before every command: that
 * takes longer than a small simulation, and leaves a file in /dev/shm if the process is killed. */
#pragma once

#include "base/error.h"

#include <mongoc/mongoc.h>

/* clang-format off */
#define MONGOC_FUNCTIONS(each) \
    each(bulk_operation_destroy) \
    each(bulk_operation_execute) \
    each(bulk_operation_insert_with_opts) \
    each(client_command_simple) \
    each(client_destroy) \
    each(client_get_collection) \
    each(client_new_from_uri) \
    each(client_new_from_uri_with_error) \
    each(collection_aggregate) \
    each(collection_create_bulk_operation_with_opts) \
    each(collection_delete_one) \
    each(collection_destroy) \
    each(collection_find_with_opts) \
    each(collection_set_write_concern) \
    each(collection_update_many) \
    each(collection_update_one) \
    each(cursor_destroy) \
    each(cursor_error) \
    each(cursor_next) \
    each(init) \
    each(log_set_handler) \
    each(read_concern_destroy) \
    each(read_concern_new) \
    each(read_prefs_destroy) \
    each(read_prefs_new) \
    each(uri_destroy) \
    each(uri_get_hosts) \
    each(uri_new_for_host_port) \
    each(uri_new_with_error) \
    each(uri_set_option_as_bool) \
    each(uri_set_option_as_int32) \
    each(uri_set_read_concern) \
    each(uri_set_read_prefs_t) \
    each(write_concern_destroy) \
    each(write_concern_new) \
    each(write_concern_set_w)
/* clang-format on */

/* `mongoc.client_destroy` is mongoc_client_destroy, and so on. */
extern struct mongoc_library {
#define DECLARE(name) typeof(mongoc_##name) *(name);
    MONGOC_FUNCTIONS(DECLARE)
#undef DECLARE
} mongoc;

/* Call it before any thread starts. */
bool mongoc_library_load(struct error *error);
