package lifecycle

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file has the resources that HIP and CUDA keep for each OS thread: the current
// device or context, and the last error. The device is open while another is current
// than the default, and the last error from a launch until it is read. A goroutine can
// move to another thread at any time, unless catalog.ThreadLock is open.

var threadStates = []catalog.Protocol{catalog.CurrentDevice, catalog.ThreadLastError}

// withDeviceChosen adjusts a summary to the arguments of a call, and to the use of its result.
func (f *Func) withDeviceChosen(call *flow.Op, s Summary) *Summary {
	s.Events = slices.Clone(s.Events)
	for i, e := range s.Events {
		if e.Is(catalog.Open, catalog.CurrentDevice) && f.isZero(f.argument(call, e.Operand)) {
			s.Events[i].Event = catalog.Event{Verb: catalog.Close, Protocol: e.Protocol}
		}
	}
	if f.isZero(f.argument(call, s.Hazard.Device)) {
		s.Hazard = Hazard{}
	}
	if f.dropsResult(call) { // it only clears
		s.Events = slices.DeleteFunc(s.Events, func(e Event) bool { return e.Is(catalog.Use, catalog.ThreadLastError) })
	}
	return &s
}

func (f *Func) dropsResult(call *flow.Op) bool {
	if a, ok := call.User.(*ast.AssignStmt); ok {
		return len(a.Lhs) == 1 && syntax.IsBlank(a.Lhs[0])
	}
	return syntax.IsNode[*ast.ExprStmt](call.User) && f.Summary(call.AsCall()).Gives()
}

// isZero reports whether e is 0 or nil, or a local variable that is given nothing else. e may be nil.
func (f *Func) isZero(e ast.Expr) bool {
	if e == nil || f.p.IsZero(e) {
		return e != nil
	}
	loc := f.Graph.LocOf(e)
	if loc == nil || !loc.IsLocal() || loc.Ops[0].Kind != flow.Write || !loc.Ops[0].Declares() {
		return false
	}
	return !slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
		storesZero := op.DeclaresZero() || op.Kind == flow.Write && f.p.IsZero(op.From)
		return op.Kind != flow.Read && !storesZero
	})
}

// addThreadSteps records what a Call or a Defer does with the device and the last error.
func (f *Func) addThreadSteps(op *flow.Op) {
	for _, e := range f.summaryOfCall(op).Events {
		r := f.ofGoroutine(e.Protocol)
		if r == nil || !e.Protocol.IsOfThread() {
			continue
		}
		if action := f.actionOnThread(op, e); action != 0 {
			f.addStep(op, step{Resource: r, action: action, call: op, event: e})
		}
	}
}

// actionOnThread returns what an event on the device or the last error comes to, or 0.
func (f *Func) actionOnThread(op *flow.Op, e Event) action {
	choosesDevice := e.Is(catalog.Open, catalog.CurrentDevice) || e.Is(catalog.Close, catalog.CurrentDevice)
	switch {
	case op.Kind == flow.Defer && choosesDevice: // which puts back the old one
		return closesLater
	case op.Kind == flow.Defer:
		return 0
	case e.Verb == catalog.Open && f.saverOf(f.argument(op, e.Operand)) != nil:
		return restores
	case e.Verb == catalog.Open:
		return opens
	case e.Verb == catalog.Close, e.Is(catalog.Use, catalog.ThreadLastError):
		return closes
	}
	return 0
}

// saverOf returns the op by which a call puts the current device in the variable e, or nil. e may be nil.
func (f *Func) saverOf(e ast.Expr) *flow.Op {
	loc := f.Graph.LocOf(e)
	if loc == nil {
		return nil
	}
	for _, op := range loc.Ops {
		filler, _ := f.p.Bare(op.From).(*ast.CallExpr)
		if op.Kind == flow.Address {
			filler, _ = op.User.(*ast.CallExpr)
		}
		if filler != nil && f.p.SummaryOf(f.Callee(filler)).has(catalog.Save, catalog.CurrentDevice) {
			return op
		}
	}
	return nil
}

// choosesDefault reports whether a step does nothing but make the default device current.
func (f *Func) choosesDefault(s step) bool {
	undoesChoice := s.action == closes && s.Protocol == catalog.CurrentDevice
	return undoesChoice && !f.works(s.call) && !f.EndsGPUBracket(s.call)
}

// chooserAfter returns what a step on a state of the thread makes of [holding.chooser].
func (f *Func) chooserAfter(s step, chooser *flow.Op) *flow.Op {
	switch {
	case s.Protocol != catalog.CurrentDevice, f.choosesDefault(s):
		return nil
	case s.action == opens && !f.summaryOfCall(s.call).opens(catalog.Bracket): // a push has its own way back
		return cmp.Or(chooser, s.call)
	case s.action == restores && chooser != nil && !chooser.Precedes(f.saverOf(f.argument(s.call, s.event.Operand))):
		return nil
	}
	return chooser
}

// onThreadState returns what a step makes of the device or the last error.
func (s step) onThreadState(h holding, isLocked bool) holding {
	putsBack := s.action == restores && h.opener != nil && h.opener != s.call
	switch {
	case s.action == closesLater:
		h.State = Deferred
	case s.action == closes && s.Protocol.Kind == catalog.LastError:
		h.opener, h.exposed = nil, false
		h.change(Open, Closed)
	case s.action == closes || putsBack:
		h.opener, h.exposed = nil, false
		h.change(^Deferred, Closed)
	default:
		h.opener, h.exposed = s.call, !isLocked
		h.change(^Deferred, Open)
	}
	return h
}

// onGoroutine returns the holding of a resource that no value names.
func (f *Func) onGoroutine(s states, protocol catalog.Protocol) holding {
	if r := f.ofGoroutine(protocol); r != nil {
		return s.of(r)
	}
	return holding{State: Unopened}
}

// isLocked reports whether the goroutine may be tied to its thread.
func (f *Func) isLocked(s states) bool { return f.onGoroutine(s, catalog.ThreadLock).depth > 0 }

// exposeIfUnlocked marks the thread's open states, if a step has set the goroutine free to move.
func (f *Func) exposeIfUnlocked(s states, taken step) states {
	if taken.Protocol != catalog.ThreadLock || taken.action != closes || f.isLocked(s) {
		return s
	}
	for _, protocol := range threadStates {
		if h := f.onGoroutine(s, protocol); h.opener != nil {
			h.exposed = true
			s = s.with(f.ofGoroutine(protocol), h)
		}
	}
	return s
}

// A Race is a Hazard with the calls of one function that make it.
type Race struct {
	Hazard
	FirstCall, ThenCall *flow.Op // the same, if the hazard is inside one callee
}

// Race returns the function's first hazard. One of its own counts for more than one
// that is inside another package.
func (f *Func) Race() (first Race) {
	for op := range f.Ops() {
		if op.Kind != flow.Call {
			continue
		}
		if race := f.raceEndingAt(op); race.Exists() && !race.IsRemote {
			return race
		} else if !first.Exists() {
			first = race
		}
	}
	return first
}

// raceEndingAt returns the hazard that a call completes, or the zero Race.
func (f *Func) raceEndingAt(call *flow.Op) Race {
	s, before := f.summaryOfCall(call), f.before[call]
	for _, protocol := range threadStates {
		use, isUsed := s.find(catalog.Use, protocol)
		if h := f.onGoroutine(before, protocol); isUsed && h.exposed {
			open, _ := f.summaryOfCall(h.opener).find(catalog.Open, protocol)
			return Race{Hazard{First: open.By, Then: use.By, Protocol: protocol, Device: f.passedWhole(h.opener, open.Operand)}, h.opener, call}
		}
	}
	if !s.Hazard.Exists() || f.isLocked(before) {
		return Race{}
	}
	race := Race{s.Hazard, call, call}
	race.Device = f.passedWhole(call, s.Hazard.Device)
	return race
}

// Started returns the function that an op starts a goroutine with, or nil.
func (f *Func) Started(op *flow.Op) ast.Expr {
	call := op.AsCall()
	switch {
	case op.Kind == flow.Go:
		return call.Fun
	case op.Kind != flow.Call || len(call.Args) != 1:
	case f.p.IsCallOf(call, "sync", "WaitGroup.Go"), f.p.IsCallOf(call, "golang.org/x/sync/errgroup", "Group.Go"):
		return call.Args[0]
	}
	return nil
}

// findUnsafeGoroutines finds the goroutines that rely on the state of a thread.
func (f *Func) findUnsafeGoroutines() []Violation {
	var found []Violation
	for op := range f.Ops() {
		started := f.Started(op)
		if started == nil {
			continue
		}
		s := f.p.SummaryOf(f.p.FuncValue(started))
		if op.Kind == flow.Go {
			s = f.summaryOfCall(op)
		}
		use, usesDevice := s.find(catalog.Use, catalog.CurrentDevice)
		if setter := f.onGoroutine(f.before[op], catalog.CurrentDevice).opener; s.Hazard.Exists() {
			found = append(found, Violation{Kind: Unlocked, At: op, Hazard: s.Hazard})
		} else if usesDevice && setter != nil {
			set, _ := f.summaryOfCall(setter).find(catalog.Open, catalog.CurrentDevice)
			hazard := Hazard{First: set.By, Then: use.By, Protocol: catalog.CurrentDevice}
			found = append(found, Violation{Kind: NotInherited, At: op, Cause: setter, Hazard: hazard})
		}
	}
	return found
}
