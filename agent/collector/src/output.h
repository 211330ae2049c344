// The file of one process and slice. Only the session's thread calls these.
#pragma once
#include <stdbool.h>

#include "record.h"

// output_open starts a file that takes events from the time given, up to limit bytes.
void output_open(const char *folder, unsigned slice, uint64_t since, uint64_t limit);
void output_write(const struct record *record);
void output_flush(void);
// output_stopped reports whether the file takes no more: the disk or the limit is full.
bool output_stopped(void);
// output_close marks the file as whole and renames it, which tells the agent that it is done.
void output_close(void);
