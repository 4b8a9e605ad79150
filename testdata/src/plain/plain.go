// Package plain has nothing to do with GPUs, so no driver knows its functions.
package plain

import "fmt"

type Cursor struct{ pos int }

func (c *Cursor) Skip(n int) { c.pos += n }

type Logger struct{}

func (Logger) Fatal(values ...any) { panic(fmt.Sprint(values...)) }

func Describe(format string, values ...any) error { return fmt.Errorf(format, values...) }

func Annotate(err error, text string) error { return fmt.Errorf("%s: %w", text, err) }
