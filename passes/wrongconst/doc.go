// Package wrongconst defines the rule of that name.
//
// # wrongconst
//
// A GPU status is compared with a constant that is no code of its family.
//
// cgo's constants are untyped, so any of them compiles. The rule reports a code of
// another family, a constant that is no status at all, and a number that is no
// code. It does so also where the values happen to agree, and says whether they
// do. A binding's constants count as those that they copy.
//
// It also reports an `error` that is nil on success and is compared with a success
// code, and a status whose name is looked up by another family's function.
//
// It is silent for a literal 0, and for a constant that it does not know.
//
// # Example
//
//	if C.clBuildProgram(p, 0, nil, nil, nil, nil) == C.CL_BUILD_ERROR {
//
// `CL_BUILD_ERROR` is a build state. Its value, -2, means
// `CL_DEVICE_NOT_AVAILABLE` as a status.
//
// # Use instead
//
//	if C.clBuildProgram(p, 0, nil, nil, nil, nil) == C.CL_BUILD_PROGRAM_FAILURE {
//
// # What the fix changes
//
// It puts in the code that was meant, where exactly one can be. There is no fix if the
// branch that would then be taken skips a release or releases twice.
package wrongconst

import _ "embed"

//go:embed doc.go
var doc string
