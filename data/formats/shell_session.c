#include "data/formats/shell_session.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* Such as "mongos> db.orders.find()" or "[direct: mongos] shop> it". */
static bool is_prompt(const char *line)
{
    enum { PROMPT_BYTES_MAX = 200 };
    const char *next = line;
    while (next < line + PROMPT_BYTES_MAX &&
           (isalnum((unsigned char)*next) || (*next && strchr(" []:_-", *next)))) {
        next++;
    }
    if (*next != '>') {
        return false;
    }
    next += 1 + strspn(next + 1, " ");
    return strchr("\r\n", *next) || starts_with(next, "db") || starts_with(next, "use ") ||
           (starts_with(next, "it") && strchr("\r\n", next[2]));
}

bool shell_session_chatter(const char *line)
{
    static const char *const greetings[] = {"MongoDB shell version",
                                            "MongoDB server version",
                                            "connecting to:",
                                            "Connecting to:",
                                            "Implicit session:",
                                            "Current Mongosh Log",
                                            "Using MongoDB:",
                                            "Using Mongosh:",
                                            "For mongosh info see",
                                            "switched to db ",
                                            "WARNING: shell and server",
                                            "bye\n",
                                            "bye\r",
                                            "```"};
    for (size_t i = 0; i < COUNT_OF(greetings); i++) {
        if (starts_with(line, greetings[i])) {
            return true;
        }
    }
    return is_prompt(line);
}

bool shell_session_has_more(const char *line)
{
    return starts_with(line, "Type \"it\" for more") || starts_with(line, "has more") ||
           starts_with(line, "... ");
}

bool shell_session_is_status(const char *text)
{
    return strstr(text, "--- Sharding Status ---") || strstr(text, "shardingVersion") ||
           strstr(text, "'on shard':") || strstr(text, "} -->> {");
}
