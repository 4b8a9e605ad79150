package csyntax

import (
	"slices"
	"strconv"
	"strings"
)

// A Const is an enumerator or an object-like macro.
type Const struct {
	Enum string // the name of its enum type, if any

	expr   []string // its value is expr + offset
	offset int64

	visited, known bool
	value          int64
}

func (d *Decls) addConst(name string, c *Const) {
	if d.Consts[name] == nil {
		d.Consts[name] = c
	}
}

// enum records the enumerators if toks declare an enum. It returns the names.
func (d *Decls) enum(toks []string, typedef string) []string {
	open := slices.Index(toks, "{")
	if open < 1 || !slices.Contains(toks[:open], "enum") {
		return nil
	}
	if typedef == "" && toks[open-1] != "enum" {
		typedef = toks[open-1]
	}
	var names []string
	expr, offset := []string{"0"}, int64(0)
	for _, item := range Split(toks[open+1 : Closing(toks, open)]) {
		if len(item) == 0 || !IsIdent(item[0]) {
			continue
		}
		if eq := slices.Index(item, "="); eq >= 0 {
			expr, offset = item[eq+1:], 0
		}
		d.addConst(item[0], &Const{Enum: typedef, expr: expr, offset: offset})
		names = append(names, item[0])
		offset++
	}
	return names
}

// Alias returns the name that a macro stands for, or "":
//
//	#define cuMemAlloc cuMemAlloc_v2
//	#define cuMemcpy   __CUDA_API_PTDS(cuMemcpy)
func (d *Decls) Alias(name string) string {
	switch c := d.Consts[name]; {
	case c == nil || c.Enum != "":
	case len(c.expr) == 1 && IsIdent(c.expr[0]):
		return c.expr[0]
	case len(c.expr) == 4 && StartsCall(c.expr) && IsIdent(c.expr[2]):
		return c.expr[2]
	}
	return ""
}

// StartsCall reports whether some tokens start with a name and "(".
func StartsCall(toks []string) bool { return len(toks) > 1 && IsIdent(toks[0]) && toks[1] == "(" }

// Value returns the value of an integer constant.
func (d *Decls) Value(name string) (int64, bool) {
	c := d.Consts[name]
	if c == nil {
		return 0, false
	}
	if !c.visited {
		c.visited = true
		e := evaluator{decls: d, toks: c.expr}
		c.value = e.binary(1) + c.offset
		c.known = !e.failed && len(e.toks) == 0
	}
	return c.value, c.known
}

// An evaluator computes an integer expression, consuming toks.
type evaluator struct {
	decls  *Decls
	toks   []string
	depth  int
	failed bool
}

const maxNesting = 100

var precedence = map[string]int{"|": 1, "&": 2, "<<": 3, ">>": 3, "+": 4, "-": 4, "*": 5}

func (e *evaluator) binary(minPrec int) int64 {
	x := e.unary()
	for !e.failed && len(e.toks) > 0 && precedence[e.toks[0]] >= minPrec {
		op := e.take()
		y := e.binary(precedence[op] + 1)
		switch op {
		case "|":
			x |= y
		case "&":
			x &= y
		case "<<":
			x <<= y & 63
		case ">>":
			x >>= y & 63
		case "+":
			x += y
		case "-":
			x -= y
		case "*":
			x *= y
		}
	}
	return x
}

func (e *evaluator) unary() int64 {
	e.depth++
	defer func() { e.depth-- }()
	t := e.take()
	switch {
	case t == "" || e.depth > maxNesting:
	case t == "-":
		return -e.unary()
	case t == "(":
		if x := e.binary(1); e.take() == ")" {
			return x
		}
	case IsIdent(t):
		if x, ok := e.decls.Value(t); ok {
			return x
		}
	default:
		if x, err := strconv.ParseInt(strings.TrimRight(t, "uUlL"), 0, 64); err == nil {
			return x
		}
	}
	e.failed = true
	return 0
}

func (e *evaluator) take() string {
	if len(e.toks) == 0 {
		return ""
	}
	t := e.toks[0]
	e.toks = e.toks[1:]
	return t
}
