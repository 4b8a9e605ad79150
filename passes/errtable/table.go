package errtable

import (
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// An entry is a row whose name is a code's.
type entry struct {
	row
	code  *catalog.Const
	exact bool
}

// entriesOf returns the rows that name codes. family is that of the numbers, if their type tells.
func entriesOf(rows []row, family *catalog.Family) []entry {
	var entries []entry
	for _, r := range rows {
		f, named := family, r.keys[0].IsCode()
		if named {
			f = r.keys[0].Known.Family
		}
		e := entry{row: r, code: catalog.LookupConst(r.name), exact: true}
		if e.code == nil && f != nil {
			e.code, e.exact = f.ByCore(r.name), false
		}
		if e.code == nil || !e.code.IsCode {
			continue
		}
		// A table may translate between families, or name states and not codes.
		translates := f != nil && f != e.code.Family
		namesState := !named && r.keys[0].Known != nil
		if !translates && !namesState {
			entries = append(entries, e)
		}
	}
	return entries
}

// checkTable checks rows. family is as for entriesOf.
func (c *checker) checkTable(table ast.Node, rows []row, family *catalog.Family) {
	entries := entriesOf(rows, family)

	// OpenCL's codes are often indexed by their negation.
	var plain, negated tally
	for _, e := range entries {
		plain.add(e.code.Value, e.matches(1))
		negated.add(e.code.Value, e.matches(-1))
	}
	count, sign := plain, int64(1)
	if negated.right > plain.right {
		count, sign = negated, -1
	}
	for _, e := range entries {
		if e.matches(sign) || c.keyHasName(e) {
			continue
		}
		if e.positional {
			// One missing line shifts all that follow: say it once.
			if count.right > 0 && runsOn(entries) {
				c.reportEntry(table, e, entries, sign)
			}
			return
		}
		if c.isMistake(e, count) {
			c.reportEntry(table, e, entries, sign)
		}
	}
}

// isMistake reports whether an entry whose number is not its name's is wrong for sure.
func (c *checker) isMistake(e entry, count tally) bool {
	if e.exact && e.keys[0].IsCode() { // case C.hipErrorNotReady: return "hipErrorOutOfMemory"
		return true
	}
	mayCountNames := e.reversed && count.right == 0 // {"hipErrorNotReady": 3}
	return count.blames(e.exact) && !mayCountNames && !c.groupedOnPurpose(e)
}

// runsOn reports whether a list is meant to name code after code, rather than
// to pick some.
func runsOn(entries []entry) bool {
	steps := 0
	for i := 1; i < len(entries); i++ {
		if d := entries[i].code.Value - entries[i-1].code.Value; d == 1 || d == -1 {
			steps++
		}
	}
	return 5*steps >= 3*(len(entries)-1)
}

func (e entry) matches(sign int64) bool {
	return slices.ContainsFunc(e.keys, func(k resolve.Constant) bool {
		return e.code.Is(k.Value*sign) || k.Obj != nil && e.code.Is(k.Value)
	})
}

// keyHasName reports whether an entry's key is a constant of the same name. If
// their numbers differ, that constant is at fault and not the entry.
func (c *checker) keyHasName(e entry) bool {
	return slices.ContainsFunc(e.keys, func(k resolve.Constant) bool {
		return k.Obj != nil && e.code.Family.Core(k.Obj.Name()) == e.code.Core()
	})
}

// groupedOnPurpose reports whether an entry gives an error variable to a code
// that has none of its own.
func (c *checker) groupedOnPurpose(e entry) bool {
	if e.text != nil {
		return false
	}
	own := e.code.Family.Named(e.keys[0].Value)
	return own == nil || !slices.ContainsFunc(c.Types.Scope().Names(), func(name string) bool {
		isError := syntax.ImplementsError(c.Types.Scope().Lookup(name).Type())
		return isError && strings.HasPrefix(name, e.name[:1]) && e.code.Family.ByCore(name) == own[0]
	})
}

func (c *checker) reportEntry(table ast.Node, e entry, all []entry, sign int64) {
	key := e.keys[0]
	value := key.Value
	if key.Obj == nil {
		value *= sign
	}
	own := e.code.Family.Named(value)
	message := fmt.Sprintf("%d is paired with the name %s, which is %d", value, e.name, e.code.Value)
	if own != nil {
		message = fmt.Sprintf("%s (%d) is paired with the name %s, which is %d", own[0].Name, value, e.name, e.code.Value)
	}
	finding := rule.Finding{Node: e.node, Message: message}
	c.fixEntry(&finding, table, e, all, sign, own)
	c.found = append(c.found, finding)
}

// fixEntry changes an entry's number or its name, if it is clear which is wrong.
// own holds the codes that have its number.
func (c *checker) fixEntry(finding *rule.Finding, table ast.Node, e entry, all []entry, sign int64, own []*catalog.Const) {
	if e.key == nil || !e.exact {
		return
	}
	keyIsConstant := e.keys[0].Obj != nil
	if own != nil {
		nameIsElsewhere := slices.ContainsFunc(all, func(other entry) bool {
			return other.code.Value == e.code.Value && other.matches(sign)
		})
		isTextAfterKey := e.text != nil && e.key.Pos() < e.text.Pos()
		if (keyIsConstant || nameIsElsewhere) && isTextAfterKey && !c.isLookedFor(e) {
			finding.Replace(e.text, strings.Replace(e.text.Value, e.name, own[0].Name, 1))
		}
		return
	}
	number := e.code.Value * sign
	numberIsTaken := slices.ContainsFunc(keysOf(table), func(key ast.Expr) bool {
		k, ok := c.Const(key)
		return ok && k.Value == number
	})
	nameIsRepeated := slices.ContainsFunc(all, func(other entry) bool {
		return other.node != e.node && other.code.Value == e.code.Value
	})
	if keyIsConstant || numberIsTaken || nameIsRepeated {
		return
	}
	if c.fits(c.TypeOf(e.key), number) && c.takesNegative(table, number) {
		finding.Replace(e.key, strconv.FormatInt(number, 10))
	}
}

// takesNegative reports false for a negative value as the index of a list.
func (c *checker) takesNegative(table ast.Node, value int64) bool {
	lit, ok := table.(*ast.CompositeLit)
	isIndex := ok && c.isList(lit) && len(keysOf(lit)) > 0
	return value >= 0 || !isIndex
}
