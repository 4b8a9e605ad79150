package catalog

import "slices"

// A ThreadUse says what a function has to do with the state that HIP and CUDA keep
// for each OS thread.
type ThreadUse uint8

// The uses.
const (
	_           ThreadUse = iota
	SetsDevice            // to the ordinal in its first parameter
	SetsContext           // which no new thread has
	PopsContext
	UsesDevice // it acts on the current device or context
)

var threadKeys = []string{SetsDevice: "sets-device", SetsContext: "sets-context", PopsContext: "pops-context", UsesDevice: "uses-device"}

// Thread returns what the function has to do with its thread's state, or 0.
func (fn *Func) Thread() ThreadUse {
	return ThreadUse(max(0, slices.IndexFunc(fn.Family.tables().thread[:], func(f filter) bool { return f.matches(plainName(fn.Name)) })))
}

// IsExecutionState reports whether the constant is one of the states of queued work,
// whose failures are the negative numbers.
func (c *Const) IsExecutionState() bool {
	return slices.Contains(c.Family.tables().marks["execution-state"], c.Name)
}
