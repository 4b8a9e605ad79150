// What the stand-ins for HIP, OpenCL and malloc share.
#include <stdbool.h>

// A resource is an object or an open bracket. An object's handle is its address.
typedef struct {
	char memory[8];   // what the host may write to
	const char *kind; // for reports
	bool live;
	bool copying;      // queued work still reads it
	const void *queue; // the queue of that work
} resource;

// fake_call traces a call that uses a handle. It returns code if the call is to fail, or else 0.
int fake_call(const char *name, const void *handle, int code);
void fake_misuse(const char *what);

resource *fake_open(const char *kind);
void fake_close(void *handle);
resource *fake_find(const char *kind); // the newest one that is live, or NULL
void fake_end(const char *kind);       // closes that one

void fake_start_copy(const void *host, const void *queue);
void fake_finish_copies(const void *queue);
bool fake_on_main_thread(void);

// For the program that runs the functions. Lists have an entry a line.
void fake_reset(int fail_at);
int fake_failure(void);
const char *fake_trace(void), *fake_held(void), *fake_misuses(void);
