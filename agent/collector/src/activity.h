// GPU work and the resources that it runs on, from CUPTI's activity records.
#pragma once
#include <stdbool.h>

// activity_flush asks CUPTI for its finished buffers or, forced, for all. It reports whether any remain.
bool activity_flush(bool forced);
// activity_drain writes out the buffers that CUPTI has given back.
void activity_drain(void);
