package csyntax

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

func TestRead(t *testing.T) {
	d := New()
	header := d.Read(`
#cgo linux CFLAGS: -I${SRCDIR}/include -I "a b" -DX
#include <CL/cl.h> // a comment
# include "own.h"
#ifdef __cplusplus
extern "C" {
template <class T> int hidden(T t) { return 0; }
#else
#define BASE (1 << 4) /* sixteen */
#endif
#if 0
int dead(void);
#endif
#define NEXT \
	(BASE + 0x2u)
#define LOOP LOOP
#define renamed wait_v2
typedef enum tag { A = -1, B, C = NEXT | 1, D } result_t;
typedef struct handle *handle_t;
typedef void (CALLBACK *notify_t)(int);
typedef result_t alias_t;
DEPRECATED("use g(); not this") extern API result_t CALL wait_v2(handle_t h, int *errcode_ret) SUFFIX;
static const char *name(void) { return "}"; }
int (*pointer)(int);
`)
	got := [][]string{header.Includes, header.Quoted, header.Dirs}
	if want := [][]string{{"CL/cl.h", "own.h"}, {"own.h"}, {"${SRCDIR}/include", "a b"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantFuncs := map[string]*Func{
		"wait_v2": {Name: "wait_v2", Result: "result_t", Params: []string{"h", "errcode_ret"}, Types: []Type{{Name: "handle_t"}, {Name: "int", Pointers: 1}}},
		"name":    {Name: "name", Result: "*", Body: Code{[]string{"return", `"}"`, ";"}, d.Funcs["name"].Body.At}, Source: header},
	}
	if !reflect.DeepEqual(d.Funcs, wantFuncs) {
		t.Errorf("got %v, want %v", d.Funcs, wantFuncs)
	}
	for name, want := range map[string]int64{"A": -1, "B": 0, "C": 19, "D": 20, "NEXT": 18} {
		if got, ok := d.Value(name); !ok || got != want {
			t.Errorf("%s is %d, %t; want %d", name, got, ok, want)
		}
	}
	if _, ok := d.Value("LOOP"); ok || d.Alias("renamed") != "wait_v2" {
		t.Errorf("LOOP has a value, or renamed is %q", d.Alias("renamed"))
	}
	for name, want := range map[string]catalog.TypeKind{"alias_t": catalog.Signed, "handle_t": catalog.Pointer, "notify_t": catalog.Pointer, "uintptr_t": catalog.Unsigned, "absent": ""} {
		if got := d.Kind(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	for body, want := range map[string]string{
		"TRY(f(a, b));":      "if ( f ( a , b ) ) return -1 ;",
		"LOAD(free);":        `p_free = sym ( "free" ) ;`,
		"LOG(a, b, c);":      "print ( a , b , c ) ;",
		"LOG(a);":            "print ( a , ) ;",
		"OUTER(x);":          "if ( x ) return -1 ;",
		"alias(LOOP, KEPT);": "real ( LOOP , KEPT ) ;",
		"TRY;":               "TRY ;",
	} {
		d := New()
		d.Read("#define TRY(x) other(x)\n")
		d.Read(`
#define TRY(x) if (x) return -1
#define OUTER(y) TRY(y)
#define LOAD(name) p_##name = sym(#name)
#define LOG(first, ...) print(first, ##__VA_ARGS__)
#define alias real
#define LOOP LOOP
#define KEPT 1
void f(void) {` + body + "}")
		got := strings.Join(d.Expand(d.Funcs["f"].Body, d.Funcs["f"].Source, func(name string) bool { return name == "KEPT" }).Toks, " ")
		if got != strings.Replace(want, "-1", "- 1", 1) {
			t.Errorf("%s is %s, want %s", body, got, want)
		}
	}
}

func TestFields(t *testing.T) {
	d := New()
	d.Read("typedef struct tag { void *p; int size[2], st; } result;\nstruct plain { int st; };")
	for name, want := range map[string]string{"tag": "p size st", "result": "p size st", "plain": "st", "int": ""} {
		if got := strings.Join(d.Fields(name), " "); got != want {
			t.Errorf("%s has the fields %q, want %q", name, got, want)
		}
	}
}
