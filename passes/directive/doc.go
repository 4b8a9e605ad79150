// Package directive defines the rule of that name.
//
// # directive
//
// A gpucheck directive is malformed, lacks its reason, or has no effect.
//
// A stale ignore hides the next fault on its line, and a mistyped one hides
// nothing.
//
// `//gpucheck:ignore RULE[,RULE] reason` silences rules on its line, on the line
// below, or in the function that it stands above. `//nolint:gpucheck` works in
// every driver too, and `//nolint:errcheck` marks a drop as deliberate.
//
// `//gpucheck:status FAMILY` declares that a function, function variable, field or
// interface method returns a status, for code that the analysis cannot see through.
//
// An ignore is not called unused where the call may be a GPU call under other
// build tags, or with an SDK that is not installed.
//
// # Example
//
//	C.clFlush(queue) //gpucheck:ignore unchecked
//
// # Use instead
//
//	C.clFlush(queue) //gpucheck:ignore unchecked the next wait reports failures
//
// # What the fix changes
//
// There is no fix.
package directive

import _ "embed"

//go:embed doc.go
var doc string
