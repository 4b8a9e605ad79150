package apply

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
)

// A harm is something that is wrong after a trial, and was not before.
type harm struct {
	in     function
	code   string        // that is at fault, if that is known
	reason func() string // to withhold a fix that does this harm alone
}

// syntaxErrors returns the harm of those of a file's fixes that make a syntax error.
func syntaxErrors(inFile []*check.Finding, err error) []harm {
	reason := func() string { return fmt.Sprintf("the fix would not parse (%v)", err) }
	var harms []harm
	for _, f := range inFile {
		if text, _ := splice([]*check.Finding{f}); parses(text) != nil {
			harms = append(harms, harm{in: functionOf(f), reason: reason})
		}
	}
	if len(harms) == 0 { // only several together do
		return []harm{{in: function{path: inFile[0].Path}, reason: reason}}
	}
	return harms
}

// newFindings returns the harm of the findings that a trial has brought, and has not fixed.
func (f *fixer) newFindings(tried *draft) []harm {
	kept := f.kept
	var harms []harm
	for _, x := range tried.findings(batch{brought}) {
		reason := func() string {
			line := x.Start.Line
			if edited, ok := tried.files[x.Path]; ok { // the user will not see those edits
				line = LinesBefore(kept.textIn(edited), edited.New)(line)
			}
			const text = "the fix would bring a finding that cannot be fixed, at %s:%d: %s (%s)"
			return fmt.Sprintf(text, f.show(x.Path), line, x.Message, x.Rule.Name)
		}
		harms = append(harms, harm{functionOf(x), x.Code, reason})
	}
	return harms
}

// newTypeErrors returns the harm of the type errors that a trial has brought, given how often it
// has changed each function. The planner offers no fix that it knows would bring one; this is
// for what it cannot see, such as a type that differs between build tags.
func (f *fixer) newTypeErrors(tried *draft, rounds map[function]int) ([]harm, error) {
	if len(f.unexplainedErrors(tried, rounds)) == 0 {
		return nil, nil
	}
	// Edited files are checked in more configurations than others, where they may never have
	// compiled. So check the same files again, without the trial's edits.
	overlay := f.kept.overlay()
	for path, edited := range tried.files {
		if text := f.kept.textIn(edited); text != nil {
			overlay[path] = text
		}
	}
	before, err := f.run(overlay)
	if err != nil {
		return nil, err
	}
	maps.Copy(f.oldErrors, before.TypeErrors)
	var harms []harm
	for _, e := range f.unexplainedErrors(tried, rounds) {
		reason := func() string { return fmt.Sprintf("the fix would not compile under all build tags (%s)", e.Message) }
		harms = append(harms, harm{in: function{e.Path, e.Func}, reason: reason})
	}
	return harms, nil
}

// unexplainedErrors returns, in order, the type errors of a trial that are not known to be old.
func (f *fixer) unexplainedErrors(tried *draft, rounds map[function]int) []load.TypeError {
	wasBroken, isEditedDir := map[string]bool{}, map[string]bool{}
	for old := range f.kept.report.TypeErrors {
		wasBroken[old.Path] = true
	}
	for path := range tried.files {
		isEditedDir[filepath.Dir(path)] = true
	}
	var errs []load.TypeError
	for e, n := range tried.report.TypeErrors {
		isNew := n > max(f.kept.report.TypeErrors[e], f.oldErrors[e])
		// A fix reaches other files only by the names that it declares in its package. Their other
		// errors are old ones, which come to light as more configurations are checked.
		_, isInEditedFile := tried.files[e.Path]
		isAboutName := strings.Contains(e.Message, "declared") || strings.HasPrefix(e.Message, "undefined")
		isInReach := isInEditedFile || isAboutName && isEditedDir[filepath.Dir(e.Path)]
		isInFixedFunction := rounds[function{e.Path, e.Func}] > 0
		mayBeFromFix := isInFixedFunction || isInReach && !wasBroken[e.Path]
		if isNew && mayBeFromFix {
			errs = append(errs, e)
		}
	}
	slices.SortFunc(errs, func(a, b load.TypeError) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Func, b.Func), strings.Compare(a.Message, b.Message))
	})
	return errs
}
