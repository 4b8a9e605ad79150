package lifecycle

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks whether a Go function which closes something can be called at the exit.

func (t *trial) checkCloser(c Closing) {
	callee := c.By
	if c.Call != nil {
		callee = t.Callee(c.Call.AsCall())
	}
	if callee == nil || callee.Decl == nil {
		return
	}
	for _, r := range t.resources {
		isHeldAtOriginal := c.Call != nil && c.Call.Block.Func == t.Flow && !t.StateAt(c.Call, r).IsOnly(absent)
		if !isHeldAtOriginal && t.mayTakeAgain(callee, r, t.now) {
			t.report(InDoubt, r)
		}
	}
	if c.Call == nil && t.mayTakeCallersLock(callee, callerDepth) || c.Resource != nil && t.needsFinishedObject(callee, c) {
		t.report(InDoubt, c.Resource)
	}
}

// mayTakeAgain reports whether a resource is a mutex that is held, and that a callee may take.
func (f *Func) mayTakeAgain(callee *resolve.Callee, r *Resource, now states) bool {
	h := now.of(r)
	isMutex := r.Protocol.Kind == catalog.HostBracket && r.Loc != nil
	if !isMutex || h.opener == nil || h.State&(Open|Deferred) == 0 {
		return false
	}
	var name types.Object = r.Loc.Var
	if r.Loc.IsLocal() || r.Loc.Var == nil { // it embeds the mutex
		name = f.Callee(h.opener.AsCall()).Object
	}
	return f.p.MayName(callee, name)
}

// callerDepth is how many callers up a lock is looked for.
const callerDepth = 3

// mayTakeCallersLock reports whether a callee may take a mutex under which the function is called.
func (f *Func) mayTakeCallersLock(callee *resolve.Callee, depth int) bool {
	return depth > 0 && slices.ContainsFunc(f.Calls(), func(call *flow.Op) bool {
		caller := f.p.Of(f.p.FuncAt(call.Stmt))
		isTaken := func(r *Resource) bool { return caller.mayTakeAgain(callee, r, caller.before[call]) }
		return call.Kind == flow.Call && (slices.ContainsFunc(caller.resources, isTaken) || caller.mayTakeCallersLock(callee, depth-1))
	})
}
