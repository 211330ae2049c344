// The session follows the agent's orders: it starts and ends slices, on a thread of its own.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "record.h"

#define EXPORTED __attribute__((visibility("default")))

// recording is the number of the slice being captured, or 0.
extern atomic_uint recording;

// session_start starts the session unless it runs, and reports whether it does.
bool session_start(void);
// session_wake asks for the queues to be written out soon.
void session_wake(void);
// session_profiler tells of a call of cuProfilerStart or cuProfilerStop.
void session_profiler(bool on);

// say writes one line to the program's standard error.
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

static inline uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// now is the clock of every event. A CUPTI too old to take ours stamps with the wall clock.
static inline uint64_t now(void) { return read_clock(CUPTI_MAJOR >= 12 ? CLOCK_MONOTONIC : CLOCK_REALTIME); }
