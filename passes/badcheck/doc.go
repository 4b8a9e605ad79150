// Package badcheck defines the rule of that name.
//
// # badcheck
//
// A GPU status is tested, but the test or its branch is wrong.
//
// The rule reports five faults.
//
// The test is inverted, or is always or never true: `status > 0` in OpenCL,
// `status < 0` in HIP, or a test whose answer an earlier one has settled.
//
// On any failure, the branch returns a nil error. It is silent if the branch uses
// the status, logs, does other work, or has a comment or `//nolint:nilerr`; in a
// function whose comments speak of a fallback; and in the callback of a visit or
// walk.
//
// The branch returns or reports a stale or overwritten value in place of the
// status that failed.
//
// The branch of a failed `hipGetLastError` or `cudaGetLastError` calls it again,
// and so reports success.
//
// A status whose type implements `error` is used as an `error` untested, so that
// success is not nil. It is silent if a caller compares that error with the success code.
//
// # Example
//
//	if status := gpu.Finish(q); status != gpu.CL_SUCCESS {
//		return fmt.Errorf("finish: %w", err)
//	}
//
// # Use instead
//
//	if status := gpu.Finish(q); status != gpu.CL_SUCCESS {
//		return fmt.Errorf("finish: %d", status)
//	}
//
// # What the fix changes
//
// It corrects the operator, puts in the right variable where the types agree, or
// tests the status before it is returned. A swallowed failure gets no fix, since
// only its author knows whether it was meant. Nor does a test whose branch would then
// skip a release or release twice, or a return that would hand out an object with the failure.
package badcheck

import _ "embed"

//go:embed doc.go
var doc string
