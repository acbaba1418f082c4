/* Ctrl-C while a real cluster is in use. The signal only ends the waiting: the driver then fails as
 * it would for any error, and cleans up on its way out. A second signal ends the program. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

void interrupt_catch(void);

/* From here on, a signal ends the program again. */
void interrupt_release(void);

/* The signal that came, or 0. */
int interrupt_signal(void);

/* A process group to kill when one comes, which frees requests that wait on it; 0 for none. */
void interrupt_kills(pid_t group);

/* What a second signal prints before it ends the program; NULL for nothing. The text is a loan. */
void interrupt_last_words(const char *text);

int64_t clock_ns(void);

/* Since 1970, as the servers count. */
int64_t wall_clock_ms(void);

/* False, with an error, if a signal came before that time. */
bool sleep_until(int64_t time_ns, struct error *error);
