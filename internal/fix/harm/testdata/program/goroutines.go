package main

import (
	"runtime"
	"slices"
	"strings"
)

// A goroutine is what a dump of the stacks says of one.
type goroutine struct {
	id, parent      string
	blocked, locked bool
}

// The watcher and the watched may take a dump at once, so each has a buffer.
var watcherBuffer, watchedBuffer = make([]byte, 1<<23), make([]byte, 1<<23)

// dump describes the calling goroutine, and then the others if all is set. A stack reads:
//
//	goroutine 7 [chan receive, locked to thread]:
//	...
//	created by main.f in goroutine 6
func dump(buffer []byte, all bool) (list []goroutine) {
	for _, stack := range strings.Split(string(buffer[:runtime.Stack(buffer, all)]), "\n\n") {
		head, frames, _ := strings.Cut(stack, "\n")
		id, state, _ := strings.Cut(strings.TrimPrefix(head, "goroutine "), " [")
		_, parent, _ := strings.Cut(frames, " in goroutine ")
		parent, _, _ = strings.Cut(parent, "\n")
		list = append(list, goroutine{
			id:      id,
			parent:  parent,
			blocked: strings.HasPrefix(state, "chan ") || strings.HasPrefix(state, "sync."),
			locked:  strings.Contains(state, "locked to thread"),
		})
	}
	return list
}

func self() goroutine { return dump(watchedBuffer, false)[0] }

func canRun(g goroutine) bool { return !g.blocked }

// isDeadlocked reports whether a goroutine and all that it has started are blocked.
func isDeadlocked(id string) bool {
	all := dump(watcherBuffer, true)
	isAlive := slices.ContainsFunc(all, func(g goroutine) bool { return g.id == id })
	family := slices.DeleteFunc(all, func(g goroutine) bool { return g.id != id && g.parent != id })
	return isAlive && !slices.ContainsFunc(family, canRun)
}

// countParked lets the caller's goroutines run until they block, and counts those that then
// keep a thread. With a goroutine a job, 10,000 jobs would end the program.
func (w *world) countParked() {
	for id := self().id; ; runtime.Gosched() {
		children := slices.DeleteFunc(dump(watchedBuffer, true), func(g goroutine) bool { return g.parent != id })
		if slices.ContainsFunc(children, canRun) {
			continue
		}
		locked := slices.DeleteFunc(children, func(g goroutine) bool { return !g.locked })
		w.parked = max(w.parked, len(locked))
		return
	}
}
