// The strings that NVTX hands over.
#pragma once
#include <wchar.h>

struct utf8 {
  char bytes[1024];
};

// nvtx_narrow converts as much of a wide string as fits.
const char *nvtx_narrow(const wchar_t *wide, struct utf8 *into);
// nvtx_keep returns a lasting copy, the same for the same text: the handle of a string or domain.
// It is null once too much is kept.
const char *nvtx_keep(const char *text);
