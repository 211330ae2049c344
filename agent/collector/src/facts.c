#include "facts.h"

#include <pthread.h>
#include <string.h>

#include "output.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t added;
static struct fact {
  enum kind kind;
  uint64_t numbers[2];
  size_t length;
  char text[128];
} facts[1024];

void facts_add(const struct record *record) {
  struct fact fact = {.kind = record->kind};
  fact.length = record->length < sizeof fact.text ? record->length : sizeof fact.text;
  memcpy(fact.numbers, record->numbers, record->count * sizeof *fact.numbers);
  if (fact.length) memcpy(fact.text, record->text, fact.length);
  pthread_mutex_lock(&lock);
  facts[added++ % LENGTH(facts)] = fact;
  pthread_mutex_unlock(&lock);
}

uint64_t facts_write(uint64_t next) {
  for (;; next++) {
    pthread_mutex_lock(&lock);
    if (added - next > LENGTH(facts)) next = added - LENGTH(facts);
    bool done = next == added;
    struct fact fact = facts[next % LENGTH(facts)];
    pthread_mutex_unlock(&lock);
    if (done) return next;
    output_write(SIZED_RECORD(fact.kind, fact.text, fact.length, fact.numbers[0], fact.numbers[1]));
  }
}

void facts_forget_after_fork(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  added = 0;
}
