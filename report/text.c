#include "report/text.h"

#include "base/memory.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { LINE_COLUMNS = 100 };

struct character {
    size_t size;
    int width; /* negative if it must not be shown */
};

static bool turns_text_around(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character next_character(const char *text)
{
    if ((unsigned char)*text < 0x80) {
        return (struct character){1, *text >= ' ' && *text != 0x7f ? 1 : -1};
    }
    static _Thread_local locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t code;
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    struct character character = {1, -1};
    if (size <= 4) {
        character = (struct character){size, turns_text_around(code) ? -1 : wcwidth(code)};
    }
    uselocale(before);
    return character;
}

char *text_plain(const char *text, size_t characters_max)
{
    char *plain = memory_allocate(strlen(text) + sizeof "...", 1), *end = plain;
    for (size_t count = 0; *text && count < characters_max; count++) {
        struct character character = next_character(text);
        end = character.width < 0 ? mempcpy(end, " ", 1) : mempcpy(end, text, character.size);
        text += character.size;
    }
    if (*text) {
        memcpy(end, "...", sizeof "...");
    }
    return plain;
}

static size_t width_up_to(const char *text, const char *end)
{
    size_t width = 0;
    while (text < end) {
        struct character character = next_character(text);
        width += abs(character.width);
        text += character.size;
    }
    return width;
}

size_t text_width(const char *text)
{
    return width_up_to(text, text + strlen(text));
}

void text_print_paragraph(FILE *out, const char *prefix, const char *text)
{
    char *plain = text_plain(text, 4000);
    size_t indent = text_width(prefix), column = indent;
    fputs(prefix, out);
    for (const char *word = plain; *(word += strspn(word, " "));) {
        size_t size = strcspn(word, " "), width = width_up_to(word, word + size);
        if (column > indent && column + 1 + width > LINE_COLUMNS) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(out, "%s%.*s", column > indent ? " " : "", (int)size, word);
        column += width + (column > indent);
        word += size;
    }
    fputc('\n', out);
    free(plain);
}

const char *text_column_bar(double share)
{
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return heights[share > 0 ? (int)ceil(8 * share) : 0];
}
