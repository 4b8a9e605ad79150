package rule

import (
	"fmt"
	"go/ast"

	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
)

// Dropped returns a finding for each call that throws its status away and
// that is, or is not, a release.
func Dropped(p *infer.Package, release bool) []Finding {
	var found []Finding
	for _, c := range p.Calls {
		if c.Releases() != release || c.Use == status.Stored && !c.IsOnlyBlanked() {
			continue
		}
		// An error that is made on a failure branch and not returned is lost there.
		if !c.Derived && c.AlreadyFailing() {
			continue
		}
		finding := Finding{Node: c.Expr, Message: dropMessage(c), Blank: c.Use == status.Blank, Of: c, Call: c}
		if c.Use == status.Stored { // only its author knows why
			finding.Blank, finding.Call = true, nil
		}
		found = append(found, finding)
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
	case status.Stored:
		return fmt.Sprintf("%s is stored in %s, which is only assigned to _", what, c.Store.Loc)
	case status.NilErrcode:
		if v := c.Func.Graph.Var(c.Arg); v != nil {
			return fmt.Sprintf("%s is lost: %s is a nil pointer, so nothing is written through it; "+
				"pass the address of a variable", what, v.Name())
		}
		if c.Func.Callee(c.Expr).Delivery == resolve.ByPointer {
			return what + " is lost: the call is given no pointer for its result"
		}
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
			found = append(found, Finding{Node: fault.Node, Message: fault.Message, OfC: fault.Callee, Blank: fault.Blank, Doubt: fault.Doubt})
		}
	}
	return found
}
