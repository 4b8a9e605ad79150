package load

import (
	"strings"
	"testing"
)

func TestSkeleton(t *testing.T) {
	const src = "package p // {\n" +
		"type T struct { a interface{ M() } `x:\"{\"` }\n" +
		"var v, q = []int{1 / 2}, '{'\n" +
		"func F(struct{}) (s string) { if true { s = \"}\\\"\" + `\n}\n` /* } */ }; return }\n" +
		"const c = 4 /* a\nb */\n"
	const want = "package p type T struct { a interface{ M() } `x:\"{\"` } var v, q = []int{}, '{' func F(struct{}) (s string) {} const c = 4"
	if got := strings.Join(strings.Fields(string(skeleton([]byte(src)))), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
