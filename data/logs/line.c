#include "data/logs/line.h"

#include "base/numbers.h"
#include "data/formats/dates.h"
#include "data/formats/shell.h"
#include "data/logs/entry.h"

#include <strings.h>

enum { SLOW_QUERY_ID = 51803 };

static const char *const outcome_names[OUTCOME_MEMBERS] = {
    [OUTCOME_TYPE] = "type",
    [OUTCOME_NAMESPACE] = "ns",
    [OUTCOME_COMMAND] = "command",
    [OUTCOME_ORIGIN] = "originatingCommand",
    [OUTCOME_RETURNED] = "nreturned",
    [OUTCOME_MATCHED] = "nMatched",
    [OUTCOME_DELETED] = "ndeleted",
    [OUTCOME_INSERTED] = "ninserted",
    [OUTCOME_UPSERTED] = "nUpserted",
    [OUTCOME_CURSOR] = "cursorid",
    [OUTCOME_EXHAUSTED] = "cursorExhausted",
    [OUTCOME_DURATION] = "durationMillis",
    [OUTCOME_ERROR] = "errCode",
    [OUTCOME_VIEWS] = "resolvedViews",
    [OUTCOME_PEER] = "remote",
    [PROFILE_TYPE] = "op",
    [PROFILE_TIME] = "ts",
    [PROFILE_DURATION] = "millis",
    [SAMPLE_TYPE] = "cmdName",
    [SAMPLE_COMMAND] = "cmd",
    [OLD_QUERY] = "query",
    [OLD_UPDATE] = "updateobj",
    [OLD_LIMIT] = "ntoreturn",
    [OLD_UPSERTED] = "upsert",
};

static int64_t time_of(const bson_iter_t *time)
{
    int64_t milliseconds = TIME_UNKNOWN;
    const char *text = member_string(time);
    if (time && BSON_ITER_HOLDS_DATE_TIME(time)) {
        milliseconds = bson_iter_date_time(time);
    } else if (!date_from_text(text, strlen(text), &milliseconds)) {
        return TIME_UNKNOWN;
    }
    return milliseconds > TIME_UNKNOWN && milliseconds < -TIME_UNKNOWN ? milliseconds
                                                                       : TIME_UNKNOWN;
}

static void rewrite(struct log_line *line, bson_t *command)
{
    line->command = element_of_document(&line->rewritten, bson_get_data(command), command->len);
    bson_destroy(command);
}

/* The old protocol's query is a filter, or wraps one beside its sort. */
static void append_old_query(bson_t *command, const bson_iter_t *query)
{
    bson_iter_t inner, sort;
    const char *first = member_first_key(query);
    bool wrapped = element_find(query, "$query", &inner) ||
                   ((!strcmp(first, "query") || !strcmp(first, "orderby")) &&
                    element_find(query, "query", &inner) && BSON_ITER_HOLDS_DOCUMENT(&inner));
    bson_append_iter(command, "filter", -1, wrapped ? &inner : query);
    if (wrapped &&
        (element_find(query, "$orderby", &sort) || element_find(query, "orderby", &sort))) {
        bson_append_iter(command, "sort", -1, &sort);
    }
}

/* From 3.2 on, `query` may hold a whole command, which names the line's collection. */
static bool is_command(const struct log_line *line, const bson_iter_t *query)
{
    const char *dot = strchr(member_string(line_member(line, OUTCOME_NAMESPACE)), '.');
    bson_iter_t cursor;
    return element_find(query, "getMore", &cursor) ||
           (dot && dot[1] &&
            (!strcmp(element_text(query, "find"), dot + 1) ||
             !strcmp(element_text(query, "insert"), dot + 1)));
}

/* Before 3.6 a line has the parts of a command, and does not say whether a write had a limit. */
static void read_old_parts(struct log_line *line, const bson_iter_t *query)
{
    bson_t command = BSON_INITIALIZER;
    const bson_iter_t *update = line_member(line, OLD_UPDATE);
    if (!strcmp(line->type, "update") || !strcmp(line->type, "remove")) {
        bson_append_iter(&command, "q", -1, query);
        if (update) {
            bson_append_iter(&command, "u", -1, update);
        }
    } else if (!strcmp(line->type, "insert")) {
        BSON_APPEND_UTF8(&command, "insert", "");
    } else {
        BSON_APPEND_UTF8(&command, "find", "");
        append_old_query(&command, query);
        BSON_APPEND_INT64(&command, "limit",
                          line->continues ? 0 : member_integer(line_member(line, OLD_LIMIT), 0));
    }
    rewrite(line, &command);
}

/* A profile, or a text log, keeps the start of a long command as text. */
static void read_truncated_text(struct log_line *line, const char *text)
{
    bson_t command = BSON_INITIALIZER;
    size_t length = strlen(text);
    length -= length >= 3 && !strcmp(text + length - 3, "...") ? 3 : 0;
    bool whole = shell_read_document(text, length, SHELL_LOGGED, &command).outcome == SHELL_READ;
    rewrite(line, &command);
    bson_iter_t member;
    line->cut_in = whole ? NULL : "";
    for (element_enter(&line->command, &member); !whole && bson_iter_next(&member);) {
        line->cut_in = bson_iter_key(&member);
    }
}

/* A JSON log says where it cut a command; the layout of that note differs between releases. */
static const char *find_cut(const struct log_line *line, const bson_iter_t *notes)
{
    bson_iter_t note, inner;
    if (!notes || !element_find(notes, line->continues ? "originatingCommand" : "command", &note)) {
        return NULL;
    }
    return member_first_key(element_find(&note, "truncated", &inner) ? &inner : &note);
}

static bool read_command(struct log_line *line)
{
    const bson_iter_t *origin = line_member(line, OUTCOME_ORIGIN);
    const bson_iter_t *query = line_member(line, OLD_QUERY);
    const bson_iter_t *command =
        line_member(line, line->sampled ? SAMPLE_COMMAND : OUTCOME_COMMAND);
    command = origin ? origin : command;
    line->continues = origin || !strcasecmp(line->type, "getmore");
    if (command ||
        (query && (is_command(line, query) || !strcmp(member_first_key(query), "$truncated")))) {
        line->command = command ? *command : *query;
    } else if (query) {
        read_old_parts(line, query);
    } else if (line->continues || !strcmp(line->type, "insert")) {
        bson_t bare = BSON_INITIALIZER;
        bson_append_utf8(&bare, line->continues ? "getMore" : "insert", -1, "", 0);
        rewrite(line, &bare);
    } else {
        return false;
    }
    bson_iter_t inner;
    const char *first = member_first_key(&line->command);
    if (!strcmp(first, "$truncated")) {
        read_truncated_text(line, element_text(&line->command, first));
    } else if (!strcmp(first, "$query") && element_find(&line->command, first, &inner)) {
        line->command = inner;
    }
    line->continues |= !strcmp(member_first_key(&line->command), "getMore");
    return true;
}

bool log_line_init(struct log_line *line, const bson_iter_t *record)
{
    enum { ATTRIBUTES, ID, MESSAGE, TIME, CONNECTION, CUTS, COUNT };
    static const char *const names[COUNT] = {"attr", "id", "msg", "t", "ctx", "truncated"};
    struct members top;
    members_pick(&top, record, names, COUNT, NULL);
    bson_init(&line->rewritten);
    const bson_iter_t *attributes = member_at(&top, ATTRIBUTES);
    if (attributes && member_integer(member_at(&top, ID), 0) != SLOW_QUERY_ID &&
        strcmp(member_string(member_at(&top, MESSAGE)), "Slow query") != 0) {
        return false;
    }
    members_pick(&line->outcome, attributes ? attributes : record, outcome_names, OUTCOME_MEMBERS,
                 NULL);
    line->sampled = line_member(line, SAMPLE_TYPE);
    line->type = member_string(line_member(line, attributes      ? OUTCOME_TYPE
                                                 : line->sampled ? SAMPLE_TYPE
                                                                 : PROFILE_TYPE));
    line->ended_ms = time_of(attributes ? member_at(&top, TIME) : line_member(line, PROFILE_TIME));
    const bson_iter_t *duration =
        line_member(line, attributes ? OUTCOME_DURATION : PROFILE_DURATION);
    line->started_ms = line->ended_ms - max64(member_integer(duration, 0), 0);
    line->connection = member_digest(member_at(&top, CONNECTION));
    line->cut_in = NULL;
    if (!read_command(line)) {
        return false;
    }
    line->cut_in = line->cut_in ? line->cut_in : find_cut(line, member_at(&top, CUTS));
    return true;
}

void log_line_finish(struct log_line *line)
{
    bson_destroy(&line->rewritten);
}
