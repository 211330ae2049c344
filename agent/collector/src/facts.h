// Facts are the records that every slice needs, whenever they became known: the names of threads and streams.
#pragma once
#include "record.h"

// facts_add keeps a record of at most two numbers. The oldest gives way when there are too many.
void facts_add(const struct record *record);
// facts_write writes the facts from the one numbered next on, and returns the next number.
uint64_t facts_write(uint64_t next);
void facts_forget_after_fork(void);
