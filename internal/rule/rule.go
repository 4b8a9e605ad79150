// Package rule defines what a rule is and what it finds.
//
// Into a [Rule] goes one analysed package, an infer.Package. Out come [Finding]s, each with a
// node, a message and perhaps what its remedy should be. A rule knows nothing of options or
// drivers: package suite decides which findings are reported, and package fix plans their
// remedies. What several rules share is here too, such as [Dropped], [InC] and [FallsBack].
package rule

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Severity is a SARIF level.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Rule finds one kind of fault.
type Rule struct {
	Name     string
	Severity Severity
	Doc      string // the text of the rule's doc.go
	Find     func(*infer.Package) []Finding

	// IsOptional is set if it is off unless the user switches it on.
	IsOptional bool
	// NeedsNoFlow is set if its findings hold in a function that is too large for the solver.
	NeedsNoFlow bool
}

// Summary returns the first paragraph of the rule's page, on one line.
func (r *Rule) Summary() string {
	return strings.ReplaceAll(strings.SplitN(r.Page(), "\n\n", 3)[1], "\n", " ")
}

// Page returns the rule's package comment as Markdown: a title, a summary
// paragraph, then the rest.
func (r *Rule) Page() string {
	_, page, _ := strings.Cut(r.Doc, "// # ")
	page, _, _ = strings.Cut("// # "+page, "\npackage ")
	var b strings.Builder
	inCode := false
	lines := strings.Split(page, "\n")
	for i, line := range lines {
		code, isCode := strings.CutPrefix(line, "//\t")
		codeFollows := i+1 < len(lines) && strings.HasPrefix(lines[i+1], "//\t")
		if line == "//" && inCode && codeFollows {
			code, isCode = "", true
		}
		switch {
		case isCode && !inCode:
			b.WriteString("```go\n")
		case inCode && !isCode:
			b.WriteString("```\n")
		}
		inCode = isCode
		if !isCode {
			code = strings.TrimPrefix(strings.TrimPrefix(line, "//"), " ")
			if i > 0 && strings.HasPrefix(code, "# ") {
				code = "#" + code
			}
		}
		b.WriteString(code + "\n")
	}
	if inCode {
		b.WriteString("```\n")
	}
	return b.String()
}

// A Finding is one fault.
type Finding struct {
	Rule    *Rule // filled in by the suite, like File
	File    *source.File
	Node    ast.Node
	Message string
	Blank   bool // it is reported only under the blank option
	Doubt   bool // it is not reported, but a directive for it is not unused
	Note    bool // it is no fault, but says what could not be checked

	// Of is the call whose status the finding is about. It may be nil. For C code, OfC has that call's name.
	Of  *status.Call
	OfC string
	// Chain leads from that call to the GPU call behind it. The suite fills it in.
	Chain []status.Step
	// Related is the other end of the fault, which the message names too. It may be nil.
	Related *Related
	// Same holds the code in which a finding of an earlier rule is this very fault.
	Same []ast.Node

	// The remedy is a check of Call, or Edits, or one of the others, or nothing.
	Call  *status.Call
	Title string
	Edits []Edit
	Hoist *Hoist
	Leak  *Leak
	Clear *Clear
	Lock  *Lock
	Name  *Name

	// Revives holds the tests that the Edits make find a failure, and FailsAt a return that
	// they make give one. The fix is withheld if what follows from that does harm.
	Revives []Test
	FailsAt *flow.Op
	// Leaves is an exit that the Edits add. It may be nil. The fix is withheld unless Try passes it.
	Leaves *lifecycle.Exit
}

// A Test is a comparison of a status, or an expression of a case, that has the value Truth on a failure.
type Test struct {
	At     *flow.Stmt
	Node   ast.Node
	Status ast.Expr // nil if it tests several
	Truth  bool
}

// A Related is a place in the package that a finding has to do with.
type Related struct {
	Node    ast.Node
	Message string
}

// A Hoist is the remedy that moves a test up to its call.
type Hoist struct {
	Call *status.Call
	Test *flow.Stmt
	Use  *flow.Op // of the call's output, between the two
}

// A Clear is the remedy that sets a field to nil below its release.
type Clear struct {
	Func      *lifecycle.Func
	Violation lifecycle.Violation
}

// A Leak is the remedy that releases resources: above a return, or below the call if no path does.
type Leak struct {
	Func       *lifecycle.Func
	Violations []lifecycle.Violation // all at the same return
}

// A Lock is the remedy that ties a goroutine to its thread: at the head of Func, or
// around the call of its statement Go.
type Lock struct {
	Func *status.Func
	Go   *flow.Op
}

// A Name is the remedy that puts the name of a code into a Message.
type Name struct {
	Func    *status.Func
	Message *flow.Op
	// Status is an argument of the message if IsArgument is set, and otherwise what the statement Test tests.
	Status     ast.Expr
	IsArgument bool
	Test       *flow.Stmt
}

// IsText reports whether an expression is a string literal.
func IsText(e ast.Expr) bool {
	literal, isLiteral := e.(*ast.BasicLit)
	return isLiteral && literal.Kind == token.STRING
}

// An Edit replaces text in the file of its finding.
type Edit struct {
	Pos, End token.Pos
	Text     string
}

// Replace gives the finding a fix that replaces one node.
func (f *Finding) Replace(n ast.Node, text string) {
	f.Title, f.Edits = "Change to "+text, []Edit{{n.Pos(), n.End(), text}}
}

// TestOf returns the Test that a comparison or the expression of a case is, once it is with a code. It is empty for "case success".
func TestOf(at *flow.Stmt, n ast.Node, status ast.Expr, code *catalog.Const) []Test {
	comparison, isComparison := n.(*ast.BinaryExpr)
	if !isComparison && code.Value == 0 {
		return nil
	}
	isTrueIfEqual := !isComparison || comparison.Op == token.EQL
	return []Test{{At: at, Node: n, Status: status, Truth: isTrueIfEqual == (code.Value != 0)}}
}
