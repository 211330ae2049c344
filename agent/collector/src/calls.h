// CUDA calls, timed in CUPTI's callbacks.
#pragma once
#include "attach.h"

void CUPTIAPI calls_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
