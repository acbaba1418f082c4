/* The commands, one to a file. Each gets the arguments from its own name on, and returns the exit
 * status. */
#pragma once

int command_run(int argc, char **argv);
int command_search(int argc, char **argv);
int command_what_if(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_new(int argc, char **argv);
int command_advise(int argc, char **argv);
int command_league(int argc, char **argv);
int command_policies(int argc, char **argv);
int command_measure(int argc, char **argv);
int command_calibrate(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_snapshot(int argc, char **argv);
int command_schema(int argc, char **argv);
