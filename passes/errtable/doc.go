// Package errtable defines the rule of that name.
//
// # errtable
//
// A hand-written table gives a code the wrong name or number.
//
// Such a table sends whoever reads the log after the wrong fault. The rule checks
// constants, maps, slices and switches against the catalogue.
//
// It knows a name with its prefix (`CL_INVALID_VALUE`, `clInvalidValue`) anywhere,
// and one without (`ErrInvalidValue`) in a table of that family that is mostly
// right. It is silent for descriptions, for aliases, and for a table that has a
// numbering of its own throughout.
//
// # Example
//
//	case -101:
//		return "CL_INVALID_DX9_MEDIA_ADAPTER_KHR"
//
// # Use instead
//
//	case -1010:
//		return "CL_INVALID_DX9_MEDIA_ADAPTER_KHR"
//
// # What the fix changes
//
// It corrects the number or the name where only one of them can be wrong, and
// where that makes no duplicate. A number is left if a branch that tests it would then
// skip a release or release twice.
package errtable

import _ "embed"

//go:embed doc.go
var doc string
