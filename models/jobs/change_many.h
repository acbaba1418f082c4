/* delete_many and update_many: one request, which each shard serves on one core while its clients
 * go on. It changes the documents that match when it begins, each exactly once. */
#pragma once

#include "models/jobs/command.h"

void change_many_start(struct command *command);
