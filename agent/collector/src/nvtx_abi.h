// The part of NVTX's injection interface that the collector uses. It is the same in NVTX 2 and 3,
// and is declared here because its header is missing from many hosts that have CUPTI's.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { NVTX_TABLE_CALLBACKS = 1 };
enum { NVTX_MODULE_CORE = 1, NVTX_MODULE_DRIVER = 2, NVTX_MODULE_RUNTIME = 4, NVTX_MODULE_DOMAINS = 5 };
enum { NVTX_TEXT_NARROW = 1, NVTX_TEXT_WIDE = 2, NVTX_TEXT_REGISTERED = 3 };

struct nvtx_attributes {
  uint16_t version, size;
  uint32_t category;
  int32_t color_type;
  uint32_t color;
  int32_t payload_type, reserved;
  uint64_t payload;
  int32_t text_type;
  const void *text;
};

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
  size_t size;
  int (*module_table)(int module, nvtx_function ***table, unsigned *last);
};
