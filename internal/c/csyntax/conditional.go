package csyntax

import (
	"slices"
	"strings"
)

// A conditional is an #if with all its arms.
type conditional struct {
	outer   *arm // that it stands in, or nil
	arms    []*arm
	settled bool // one of the arms so far is sure to be taken, so no later one is read
}

// An arm is the text from an #if, #elif or #else up to the next of its kin.
type arm struct {
	of *conditional
	Span
	condition []string // as an #if would have it, without parentheses after defined; empty for #else
	dead      bool     // it is not read
	isGuard   bool     // it only keeps a header from being read twice
	includes  bool     // it has an #include, perhaps in an arm of its own
}

// enter adds the arm that a directive at an offset starts.
func (c *conditional) enter(word string, condition []string, at int) *arm {
	isNegated := strings.HasSuffix(word, "ndef")
	a := &arm{of: c, Span: Span{From: at}, dead: c.settled || !isNegated && neverInC(condition)}
	c.settled = c.settled || word == "else" || strings.Trim(strings.Join(condition, ""), "()") == "1"
	if isNegated {
		a.condition = []string{"!"}
	}
	if strings.HasSuffix(word, "def") {
		a.condition = append(a.condition, "defined")
	}
	for i := 0; i < len(condition) && word != "else"; i++ {
		a.condition = append(a.condition, condition[i])
		if condition[i] == "defined" && i+3 < len(condition) && condition[i+1] == "(" {
			a.condition, i = append(a.condition, condition[i+2]), i+3
		}
	}
	c.arms = append(c.arms, a)
	return a
}

// neverInC reports whether an #if condition is known to be false for cgo.
func neverInC(cond []string) bool {
	if slices.Contains(cond, "||") {
		return false
	}
	words := slices.DeleteFunc(slices.Clone(cond), func(t string) bool { return t == "defined" || t == "(" || t == ")" })
	if len(words) == 0 {
		return false
	}
	startsFalse := words[0] == "0" || words[0] == "false"
	firstDecides := len(words) == 1 || words[1] == "&&"
	return words[0] == "__cplusplus" || startsFalse && firstDecides
}

// AlwaysDefined reports whether one of the definitions that have been read applies
// at an offset of a source, whichever way each #if goes. If not, the macro has
// another that is out of sight.
func (d *Decls) AlwaysDefined(name string, source *Source, at int) bool {
	defines := map[*arm]bool{} // whether each path through the arm has a definition
	lacksIt := func(a *arm) bool { return !a.dead && !defines[a] }
	for _, m := range d.macros[name] {
		for in := m.in; ; in = in.of.outer {
			if in == nil {
				return true
			}
			if isAroundUse := m.source == source && in.From <= at && at < in.To; isAroundUse {
				return true
			}
			defines[in] = true
			canBeMissed := !in.of.settled || slices.ContainsFunc(in.of.arms, lacksIt)
			if canBeMissed && !in.isGuard {
				break
			}
		}
	}
	return false
}
