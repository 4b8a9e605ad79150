package ccode_test

import "testing"

const (
	neverRead   = "unread: hipInit is stored in st and never read"
	overwritten = "unread: hipInit is stored in st and overwritten on line 1 before it is read"
)

func TestStatusesThatAreNeverRead(t *testing.T) {
	table{
		{`int st = hipInit(0);`, neverRead},
		{`int n, st; st = hipInit(0);`, neverRead},
		{`int st = 0; use(st); st = hipInit(0);`, neverRead},
		{`int st; while (n--) st = hipInit(0);`, neverRead},
		{`int st = hipInit(0); use(n);`, neverRead},
		{`int st = hipInit(0); N = 1;`, neverRead},
		{`if (flag) { int st = hipInit(0); return; }`, neverRead},
		{"void CHECK(void); void f(void) { int st = hipInit(0); CHECK(); }", neverRead},

		{`int st = hipInit(0); use(st);`, ""},
		{`int st = hipInit(0); if (flag) st = st + 1;`, ""},
		{`int st = 0; while (!st) st = hipInit(0);`, ""},
		{`int st = 0; again: use(st); st = hipInit(0); if (flag) goto again;`, ""},

		// Something else may read it.
		{`st = hipInit(0);`, ""},
		{`use(n, st); st = hipInit(0);`, ""},
		{`int n = max(1, st); st = hipInit(0);`, ""},
		{`static int st = hipInit(0);`, ""},
		{`extern int st; st = hipInit(0);`, ""},
		{`int st; keep(&st); st = hipInit(0);`, ""},
		{`int st; auto later = [&] { use(st); }; st = hipInit(0);`, ""},
		{`int st = hipInit(0); CHECK();`, ""},
		{`int st = hipInit(0); CHECK; use(n);`, ""},
		{"#ifdef A\n#define LOOK()\n#else\n#define LOOK() use(st)\n#endif\nvoid f(void) { int st = hipInit(0); LOOK(); }", ""},

		// These are not followed.
		{`int st; d->st = hipInit(0);`, ""},
		{`int n = 0, st = hipInit(0);`, ""},
		{`int st = hipInit(0) + 1;`, ""},
		{`int st = hipGetLastError();`, ""},
		{`int st; if (flag) { st = hipInit(0); return -1; }`, ""},
		{`typedef struct { int st; } pair; pair get(void) { return (pair){hipInit(0)}; } void f(void) { pair r = get(); }`, ""},
	}.check(t, faults)
}

func TestStatusesThatAreOverwritten(t *testing.T) {
	between := func(statements string) string {
		return `int st = hipInit(0); ` + statements + ` st = hipSetDevice(0); use(st);`
	}
	table{
		{between(``), overwritten},
		{between(`use(n); if (flag) { use(n); }`), overwritten},
		{between("\n\n"), "unread: hipInit is stored in st and overwritten on line 3 before it is read"},
		{`int st = hipInit(0); st = 0; use(st);`, overwritten},
		{`st = hipInit(0); n = sizeof(int) * (n + 1); st = hipSetDevice(0);`, overwritten},

		{between(`use(st);`), ""},
		{between(`if (flag) { use(st); }`), ""},
		{between(`st == 0 || die();`), ""},
		{between(`st = st + 1;`), ""},
		{between(`if (flag) return;`), ""},
		{between(`again: ;`), ""},
		{between(`CHECK();`), ""},
		{between("\n#ifdef A\n") + "\n#endif", ""},
		{`int st = hipInit(0); if (flag) st = 0; use(st);`, ""},
		{`st = hipInit(0); use(n); st = hipSetDevice(0);`, ""},
	}.check(t, faults)
}

func TestErrcodes(t *testing.T) {
	const (
		create   = `clCreateBuffer(c, 0, 1, 0, `
		unread   = "unread: clCreateBuffer is stored in st and "
		untested = "clCreateBuffer is given no errcode_ret, and its result is not tested for NULL"
	)
	table{
		{`int st; cl_mem m = ` + create + `&st); use(m);`, unread + "never read"},
		{`int st; m = ` + create + `&st); if (clRetainMemObject(m)) die();`, unread + "never read"},
		{`int st; a = ` + create + `&st); b = ` + create + `&st); use(st);`, unread + "overwritten on line 1 before it is read"},
		{`int st; m = ` + create + `&st); use(st);`, ""},
		{`void f(int *st) { cl_mem m = ` + create + `st); }`, ""},
		{`cl_mem m = ` + create + `&d->st);`, ""},
		{`cl_mem m = clCreateBuffer(c);`, ""},

		// A test of the handle stands in for the status.
		{`int st; m = ` + create + `&st); if (m) use();`, ""},
		{`int st; d->m[i] = ` + create + `&st); assert(d->m[i]);`, ""},
		{`int st; m = ` + create + `&st); ok = m != NULL;`, ""},
		{`int st; m = ` + create + `&st); return m ? 0 : 1;`, ""},

		// Without a status, the handle has to go to code that may test it.
		{`cl_mem m = ` + create + `NULL);`, untested},
		{`cl_mem m; m = ` + create + `0); use(clRetainMemObject(m));`, untested},
		{`cl_mem m = ` + create + `NULL); use(m);`, ""},
		{`cl_mem m = ` + create + `NULL); use(clFinish(q), m);`, ""},
		{`int keep(cl_mem m) { return clRetainMemObject(m); } void f(void) { cl_mem m = ` + create + `NULL); use(keep(m)); }`, ""},
		{`m = ` + create + `NULL);`, ""},
	}.check(t, faults)
}
