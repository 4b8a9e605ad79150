// The books of the fake runtime: which call fails, what is held, and what is misused.
// The generated functions never make two calls at once, so nothing here takes a lock.
#include "fake.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { max_resources = 1 << 13, max_text = 1 << 18 };

typedef struct {
	char text[max_text];
	int length;
} list;

static resource resources[max_resources];
static list trace, held, misuses;
static int opened, calls, failing, failure;
static pthread_t main_thread;

static void clear(list *l) { l->text[l->length = 0] = 0; }

static void add(list *l, const char *entry) {
	l->length += snprintf(l->text + l->length, max_text - l->length, "%s\n", entry);
	if (l->length >= max_text) abort();
}

// as_resource returns NULL for nil, and for the host's own memory.
static resource *as_resource(const void *handle) {
	resource *r = (resource *)handle;
	return r >= resources && r < resources + max_resources ? r : NULL;
}

void fake_reset(int fail_at) {
	opened = calls = failure = 0;
	failing = fail_at;
	main_thread = pthread_self();
	clear(&trace);
	clear(&misuses);
}

int fake_failure(void) { return failure; }
const char *fake_trace(void) { return trace.text; }
const char *fake_misuses(void) { return misuses.text; }
void fake_misuse(const char *what) { add(&misuses, what); }
bool fake_on_main_thread(void) { return pthread_equal(main_thread, pthread_self()); }

const char *fake_held(void) {
	clear(&held);
	for (int i = 0; i < opened; i++)
		if (resources[i].live) add(&held, resources[i].kind);
	return held.text;
}

int fake_call(const char *name, const void *handle, int code) {
	resource *r = as_resource(handle);
	char entry[80];
	snprintf(entry, sizeof entry, "%s(%d)", name, r ? (int)(r - resources) : -1);
	add(&trace, entry);
	if (r && !r->live) fake_misuse("a use or release after the release");
	return ++calls == failing ? (failure = code) : 0;
}

resource *fake_open(const char *kind) {
	if (opened == max_resources) abort();
	resources[opened] = (resource){.kind = kind, .live = true};
	return &resources[opened++];
}

void fake_close(void *handle) {
	resource *r = as_resource(handle);
	if (r) r->live = false;
}

resource *fake_find(const char *kind) {
	for (int i = opened - 1; i >= 0; i--)
		if (resources[i].live && !strcmp(resources[i].kind, kind)) return &resources[i];
	return NULL;
}

void fake_end(const char *kind) {
	resource *r = fake_find(kind);
	if (!r) fake_misuse("the end of a bracket that is not open");
	fake_close(r);
}

void fake_start_copy(const void *host, const void *queue) {
	resource *r = as_resource(host);
	if (r) r->copying = true, r->queue = queue;
}

void fake_finish_copies(const void *queue) {
	for (int i = 0; i < opened; i++)
		if (resources[i].queue == queue) resources[i].copying = false;
}

// The linker sends malloc and free here. The size tells the generated functions' memory
// from that of Go's runtime.
enum { counted_size = 4096 };

void *__real_malloc(size_t);
void __real_free(void *);

void *__wrap_malloc(size_t size) { return size == counted_size ? fake_open("host memory") : __real_malloc(size); }

void __wrap_free(void *memory) {
	resource *r = as_resource(memory);
	if (!r) {
		__real_free(memory);
		return;
	}
	if (!r->live) fake_misuse("a second free of host memory");
	if (r->copying) fake_misuse("a free of host memory under a copy");
	fake_close(r);
}
