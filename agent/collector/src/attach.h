// The connection to CUPTI, which is loaded by name so that the collector itself loads anywhere.
#pragma once
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(X)                                                                        \
  X(GetVersion) X(GetResultString) X(Subscribe) X(Unsubscribe) X(EnableCallback) X(GetCallbackName) \
  X(GetStreamIdEx) X(ActivityRegisterCallbacks) X(ActivitySetAttribute) X(ActivityEnable)           \
  X(ActivityDisable) X(ActivityFlushAll) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords)

extern struct cupti {
#define DECLARE(name) __typeof__(cupti##name) *name;
  CUPTI_FUNCTIONS(DECLARE)
#undef DECLARE
  // These are null in an old CUPTI or driver.
  CUptiResult (*ActivityEnableAndDump)(CUpti_ActivityKind);
  CUptiResult (*ActivityRegisterTimestampCallback)(uint64_t (*)(void));
  CUresult (*ContextFlags)(unsigned *);
} cupti;

// attach loads CUPTI and, if there is anything to watch yet, subscribes to it. If it cannot, it says why, and the program runs on.
void attach(bool watch_profiler, bool capture);
bool attached(void);
// attach_capture switches callbacks and activity records on or off.
void attach_capture(bool on);
// attach_stream_id finds the id of a created stream, attached or not.
bool attach_stream_id(CUstream stream, uint32_t *id);
// attach_describe writes the versions in use, or why attaching failed. It is false until either is known.
bool attach_describe(void);
