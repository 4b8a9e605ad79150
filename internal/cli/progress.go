package cli

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A progress line shows on a terminal what a long run is doing.
type progress struct {
	stage atomic.Pointer[string]
	stop  func() // erases the line; it may be called more than once
}

// patience is how long a run may take before it shows progress.
const patience = time.Second

func startProgress(w io.Writer) *progress {
	p := &progress{stop: func() {}}
	p.set("starting")
	if !isTerminal(w) {
		return p
	}
	quit, ended := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() {
		close(quit)
		<-ended
	})
	go func() {
		defer close(ended)
		const erase = "\r\x1b[K"
		start, shown := time.Now(), false
		for wait := patience; ; wait = patience / 5 {
			select {
			case <-time.After(wait):
				shown = true
				_, _ = fmt.Fprintf(w, "%sgpucheck: %.60s, %.0f s", erase, *p.stage.Load(), time.Since(start).Seconds())
			case <-quit:
				if shown {
					_, _ = io.WriteString(w, erase)
				}
				return
			}
		}
	}()
	return p
}

func (p *progress) set(stage string) { p.stage.Store(&stage) }
