#include "cli/commands.h"
#include "cli/console.h"

int command_merge(int argc, char **argv)
{
    (void)argc;
    console_note("%s is not written yet", argv[0]);
    return ERROR_SYSTEM;
}
