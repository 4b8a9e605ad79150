// Package plain has nothing to do with GPUs, so no driver knows its functions.
package plain

import (
	"fmt"
	"io"
)

type Cursor struct{ pos int }

func (c *Cursor) Skip(n int) { c.pos += n }

type Logger struct{}

func (Logger) Fatal(values ...any) { panic(fmt.Sprint(values...)) }

func Describe(format string, values ...any) error { return fmt.Errorf(format, values...) }

func Annotate(err error, text string) error { return fmt.Errorf("%s: %w", text, err) }

func FromCode(code int) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("code %d", code)
}

func Again(work func() error) error {
	if work() == nil {
		return nil
	}
	return work()
}

func Shield(work func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	work()
	return nil
}

type Batch struct{ first error }

func (b *Batch) Run(work func() error) {
	if err := work(); b.first == nil {
		b.first = err
	}
}

func (b *Batch) Outcome() error { return b.first }

type Summary struct{ Text string }

func Publish(w io.Writer, s *Summary) error {
	_, err := io.WriteString(w, s.Text)
	return err
}

type Line struct{ text string }

func Warning() *Line { return new(Line) }

func Fatal() *Line { return new(Line) }

func (l *Line) Cause(err error) *Line { return &Line{err.Error()} }

func (l *Line) Say(text string) { fmt.Println(text, l.text) }

func Bail(err error) { panic(err) }
