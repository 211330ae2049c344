#include "nvtx_text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

enum { KEPT_SLOTS = 1 << 16, MAX_PROBES = 64, MAX_KEPT_LENGTH = 1024 };

const char *nvtx_narrow(const wchar_t *wide, struct utf8 *into) {
  static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  char *at = into->bytes, *end = at + sizeof into->bytes - 5;
  for (; wide && *wide && at < end; wide++) {
    uint32_t point = (uint32_t)*wide & 0x1fffff;
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *at++ = (char)(leads[more] | point >> 6 * more);
    while (more--) *at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
  }
  *at = 0;
  return into->bytes;
}

// Without a lock, so that it works in a forked child too.
const char *nvtx_keep(const char *text) {
  static _Atomic(char *) kept[KEPT_SLOTS];
  if (!text) return NULL;
  uint64_t hash = hash_text(text, strnlen(text, MAX_KEPT_LENGTH));
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    _Atomic(char *) *slot = &kept[((hash ^ hash >> 32) + probe) % KEPT_SLOTS];
    char *found = atomic_load(slot);
    if (!found) {
      char *copy = strndup(text, MAX_KEPT_LENGTH);
      if (!copy || atomic_compare_exchange_strong(slot, &found, copy)) return copy;
      free(copy);
    }
    if (!strncmp(found, text, MAX_KEPT_LENGTH)) return found;
  }
  return NULL;
}
