// Package explain answers questions about a code, a name or a rule.
//
// In goes a query, as it stands in a log or a source file. Out comes text for a terminal, or an
// error that may name what was meant. The answers come from the catalogue and the rules' pages
// alone, so they need no SDK and none of the user's code.
package explain

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/typo"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
)

// Explain returns what is known of a query, typed as it appears in a log.
func Explain(query string) (string, error) {
	query = bare(query)
	if value, ok := number(query); ok {
		return explainNumber(value, catalog.Families())
	}
	if id, rest, ok := strings.Cut(query, " "); ok && !strings.Contains(id, ".") {
		f := catalog.ByID(strings.ToLower(bare(id)))
		if value, isNumber := number(bare(rest)); isNumber && f == nil {
			return "", fmt.Errorf("unknown family %q; the families are %s", id, catalog.IDs())
		} else if isNumber {
			return explainNumber(value, []*catalog.Family{f})
		}
		if found := constants(func(c *catalog.Const) bool {
			return c.Family == f && c.IsCode && (c.Core() == f.Core(strings.ReplaceAll(bare(rest), " ", "_")))
		}); len(found) > 0 {
			return describeAll(found), nil
		}
	}
	for _, r := range suite.Rules {
		if strings.EqualFold(query, r.Name) {
			return r.Page(), nil
		}
	}
	// From the most exact reading to the loosest: ERROR_UNKNOWN, nvml.SUCCESS.
	for _, matches := range []func(*catalog.Const) bool{
		func(c *catalog.Const) bool { return c.Name == query },
		func(c *catalog.Const) bool {
			return catalog.Fold(c.Name) == catalog.Fold(strings.ReplaceAll(query, ".", ""))
		},
		func(c *catalog.Const) bool {
			return c.IsCode && c.Core() == c.Family.Core(strings.ReplaceAll(query, " ", "_"))
		},
	} {
		if found := constants(matches); len(found) > 0 {
			return describeAll(found), nil
		}
	}
	if fn := catalog.LookupFunc(query); fn != nil {
		return describeFunc(fn), nil
	}
	for _, reading := range readings(query) {
		if text := reading.describe(); text != "" {
			return text, nil
		}
	}
	if near := nearest(strings.ReplaceAll(query, ".", "")); near != "" {
		return "", fmt.Errorf("no code, name or rule %q; did you mean %s?", query, near)
	}
	return "", fmt.Errorf("no code, name or rule %q", query)
}

// bare strips what a log or a source file has around a code.
func bare(query string) string {
	return strings.TrimPrefix(strings.Trim(strings.ReplaceAll(query, "−", "-"), " \t\r\n()[]'\"`:,.;"), "C.")
}

// number parses a decimal or hexadecimal number of up to 64 bits.
func number(s string) (int64, bool) {
	base := 10
	if strings.Contains(strings.ToLower(s), "0x") {
		base = 0
	}
	if value, err := strconv.ParseInt(s, base, 64); err == nil {
		return value, true
	}
	value, err := strconv.ParseUint(s, base, 64)
	return int64(value), err == nil
}

// explainNumber describes the one code that some families have for a value, or lists several.
func explainNumber(value int64, families []*catalog.Family) (string, error) {
	var found []*catalog.Const
	for _, f := range families {
		if value < 0 && !f.Negative {
			continue // -1 is not the largest code of a family without negative ones
		}
		if codes := f.Named(value); codes != nil && (codes[0].Family == f || len(families) == 1) {
			found = append(found, codes[0])
		}
	}
	if len(found) == 1 {
		return describe(found[0]), nil
	}
	text := ""
	for _, c := range found {
		text += fmt.Sprintf("%-10s  %s: %s (%d): %s\n", c.Family.ID, c.Family.Title, c.Name, c.Value, c.Description())
	}
	if text != "" {
		return text, nil
	}
	none := fmt.Sprint("no family has the code ", value)
	if len(families) == 1 {
		none = fmt.Sprint(families[0].Title, " has no code ", value)
	}
	for _, f := range families {
		if codes := f.Named(-value); codes != nil && (value < 0 || f.Negative) {
			return "", fmt.Errorf("%s; did you mean %d, %s?", none, -value, codes[0].Name)
		}
	}
	return "", errors.New(none)
}

func constants(matches func(*catalog.Const) bool) []*catalog.Const {
	var found []*catalog.Const
	for _, f := range catalog.Families() {
		for _, name := range slices.Sorted(maps.Keys(f.Consts())) {
			if c := f.Consts()[name]; matches(c) {
				found = append(found, c)
			}
		}
	}
	// Codes first: hiperroroutofmemory is more likely one than its look-alike.
	slices.SortStableFunc(found, func(a, b *catalog.Const) int {
		switch {
		case a.IsCode == b.IsCode:
			return 0
		case a.IsCode:
			return -1
		}
		return 1
	})
	return found
}

func describeAll(found []*catalog.Const) string {
	var parts []string
	for _, c := range found {
		parts = append(parts, describe(c))
	}
	return strings.Join(parts, "\n")
}

func describe(c *catalog.Const) string {
	f, same := c.Family, c.Family.Named(c.Value)
	if !c.IsCode {
		text := fmt.Sprintf("%s: %s (%d) is not a status code\n", f.Title, c.Name, c.Value)
		if same != nil {
			text += fmt.Sprintf("  As a status, %d is %s.\n", c.Value, same[0].Name)
		}
		return text
	}
	text := fmt.Sprintf("%s: %s (%d)\n  %s\n", f.Title, c.Name, c.Value, c.Description())
	for _, alias := range same {
		if alias != c {
			text += "  Also named " + alias.Name + ".\n"
		}
	}
	if causes := c.Causes(); causes != "" {
		text += Wrap("Usual causes: " + causes)
	}
	return text
}

func describeFunc(fn *catalog.Func) string {
	how := map[catalog.Report]string{
		catalog.Nothing:   "has no status",
		catalog.ByResult:  "returns a status (" + fn.Family.Type + ")",
		catalog.ByErrcode: "writes its status through errcode_ret, its last parameter",
	}[fn.Report]
	text := fmt.Sprintf("%s: %s %s\n", fn.Family.Title, fn.Name, how)
	if normal, _ := fn.Allowed(); len(normal) > 0 {
		text += Wrap("Not a failure: " + strings.Join(normal, ", "))
	}
	return text
}

// Wrap indents a paragraph and breaks it into lines.
func Wrap(paragraph string) string {
	text, line := "", " "
	for word := range strings.FieldsSeq(paragraph) {
		if len(line)+len(word) >= 80 {
			text, line = text+line+"\n", " "
		}
		line += " " + word
	}
	return text + line + "\n"
}

// nearest returns the rule, code or function whose name is a few typos from query, or "".
func nearest(query string) string {
	names := suite.RuleNames()
	for _, f := range catalog.Families() {
		for _, c := range f.Codes() {
			names = append(names, c.Name)
		}
		names = append(names, slices.Sorted(maps.Keys(f.Funcs()))...)
	}
	if best, edits := typo.Nearest(query, names); edits < min(len(query)/4, 5)+2 {
		return best
	}
	return ""
}
