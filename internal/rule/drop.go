package rule

import (
	"fmt"
	"go/ast"

	"github.com/gpucheck/gpucheck/internal/ccode"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/status"
)

// Dropped returns a finding for each call that throws its status away and
// that is, or is not, a release.
func Dropped(p *infer.Package, release bool) []Finding {
	var found []Finding
	for _, c := range p.Calls {
		// An error that is made on a failure branch and not returned is lost there.
		if c.Use == status.Stored || c.Releases() != release || !c.Derived && c.AlreadyFailing() {
			continue
		}
		found = append(found, Finding{
			Node: c.Expr, Message: dropMessage(c), Blank: c.Use == status.Blank, Call: c,
		})
	}
	return found
}

// Noun says what a call's status is to the user.
func Noun(c *status.Call) string {
	if c.Kind == status.Error {
		return "GPU error"
	}
	return "status"
}

func dropMessage(c *status.Call) string {
	what := fmt.Sprintf("the %s of %s", Noun(c), c.Name)
	switch c.Use {
	case status.ErrnoOnly:
		return what + " is discarded; the last result is errno, which does not report GPU failures"
	case status.Blank:
		return what + " is assigned to _"
	case status.NilErrcode:
		if c.HandleMisleads {
			return c.Name + " is given no errcode_ret, and may return a handle even when it fails"
		}
		return c.Name + " is given no errcode_ret, and its result is not tested for nil"
	default:
	}
	switch c.At.Node.(type) {
	case *ast.DeferStmt:
		return what + " is discarded by defer"
	case *ast.GoStmt:
		return what + " is discarded by go"
	}
	if old := c.StaleTest(); old != nil {
		return fmt.Sprintf("%s is not checked; the test below it reads the old value of %s", what, old.Name)
	}
	return what + " is not checked"
}

// InC returns the findings of one kind in the package's C code.
func InC(p *infer.Package, kind ccode.Kind) []Finding {
	var found []Finding
	for _, fault := range p.InC() {
		if fault.Kind == kind {
			found = append(found, Finding{Node: fault.Node, Message: fault.Message, Blank: fault.Blank, Doubt: fault.Doubt})
		}
	}
	return found
}
