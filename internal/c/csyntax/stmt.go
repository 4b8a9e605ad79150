package csyntax

import "slices"

// A StmtKind says what a statement is.
type StmtKind uint8

// The kinds.
const (
	Simple StmtKind = iota // a declaration, an expression, or what is not understood
	Jump                   // return, goto, break, continue or throw
	Label                  // also a case
	Block                  // also a try
	If
	Loop // also a macro with a body, such as FOR_EACH(x) {...}
	Switch
	Catch
)

// A Stmt is a statement.
type Stmt struct {
	Kind StmtKind
	// Code is what the statement has in parentheses, or all of one that has no
	// body, without its semicolon or colon.
	Code       Code
	Body, Else []*Stmt
}

// Functions returns all the functions that a source defines, also templates and
// methods. Of each it gives the name, the parameters and the body.
func (s *Source) Functions() []*Func {
	var all []*Func
	toks, start := s.code.Toks, 0
	for i := 0; i < len(toks); i++ {
		switch toks[i] {
		case ";", "}":
			start = i + 1
		case "(":
			i = Closing(toks, i)
		case "{":
			if fn := definition(toks[start:i]); fn != nil {
				end := Closing(toks, i)
				if end == len(toks) {
					return all // the arms of an #if have each opened a brace
				}
				fn.Body, fn.Source, fn.Span = s.code.Slice(i+1, end), s, Span{s.code.At[start], s.code.At[end] + 1}
				all, i = append(all, fn), end
			}
			start = i + 1
		}
	}
	return all
}

// definition returns the function whose body follows head, or nil. It is named by
// the last word before a parenthesis that is no attribute.
func definition(head []string) *Func {
	var fn *Func
	for i := 1; i < len(head); i++ {
		switch {
		case head[i] == "=" && head[0] != "template", head[i] == "namespace":
			return nil
		case head[i] == ":" && fn != nil: // a constructor's initializers
			return fn
		case head[i] == "(":
			end := Closing(head, i)
			name := head[i-1]
			mayBeName := IsIdent(name) && !keywords[name] && name != "noexcept"
			if mayBeName && (fn == nil || !isMacro(name)) {
				fn = &Func{Name: name}
				fn.Params, fn.Types = params(head[i+1 : end])
			}
			i = end
		}
	}
	return fn
}

// Statements parses a function's body.
func Statements(body Code) []*Stmt { return (&parser{Code: body}).list(len(body.Toks)) }

type parser struct {
	Code
	pos, depth int
}

const maxStmtDepth = 500

func (p *parser) list(end int) []*Stmt {
	var stmts []*Stmt
	for p.pos < end {
		stmts = append(stmts, p.stmt(end))
	}
	return stmts
}

// stmt parses the statement at pos, which ends before end.
func (p *parser) stmt(end int) *Stmt {
	p.depth++
	defer func() { p.depth-- }()
	first := p.Toks[p.pos]
	switch {
	case p.depth > maxStmtDepth:
		rest := p.Slice(p.pos, end)
		p.pos = end
		return &Stmt{Code: rest}
	case first == "{":
		return &Stmt{Kind: Block, Body: p.body(end)}
	case first == "try":
		p.pos++
		return &Stmt{Kind: Block, Body: p.body(end)}
	case first == "do":
		p.pos++
		s := &Stmt{Kind: Loop, Body: p.body(end)}
		s.Code = p.through(";", end)
		return s
	case first == "case" || IsIdent(first) && p.at(p.pos+1, end) == ":":
		return &Stmt{Kind: Label, Code: p.through(":", end)}
	case slices.Contains([]string{"return", "goto", "break", "continue", "throw"}, first):
		return &Stmt{Kind: Jump, Code: p.through(";", end)}
	}
	open := p.pos + 1
	if p.at(open, end) == "constexpr" {
		open++
	}
	if !IsIdent(first) || p.at(open, end) != "(" {
		return &Stmt{Code: p.through(";", end)}
	}
	closing := Closing(p.Toks[:end], open)
	kind, known := headed[first]
	if closing == end || !known && p.at(closing+1, end) != "{" {
		return &Stmt{Code: p.through(";", end)}
	} else if !known {
		kind = Loop
	}
	p.pos = closing + 1
	s := &Stmt{Kind: kind, Code: p.Slice(open+1, closing), Body: p.body(end)}
	if kind == If && p.at(p.pos, end) == "else" {
		p.pos++
		s.Else = p.body(end)
	}
	return s
}

var headed = map[string]StmtKind{"if": If, "for": Loop, "while": Loop, "switch": Switch, "catch": Catch}

func (p *parser) at(i, end int) string {
	if i < end {
		return p.Toks[i]
	}
	return ""
}

// body parses a list in braces, or one statement.
func (p *parser) body(end int) []*Stmt {
	switch p.at(p.pos, end) {
	case "":
		return nil
	case "{":
		closing := Closing(p.Toks[:end], p.pos)
		p.pos++
		stmts := p.list(closing)
		p.pos = min(closing+1, end)
		return stmts
	}
	return []*Stmt{p.stmt(end)}
}

// through returns the tokens up to the next stop outside brackets, and passes over both.
func (p *parser) through(stop string, end int) Code {
	start := p.pos
	for ; p.pos < end && p.Toks[p.pos] != stop; p.pos++ {
		if t := p.Toks[p.pos]; t == "(" || t == "{" || t == "[" {
			p.pos = min(Closing(p.Toks[:end], p.pos), end-1)
		}
	}
	code := p.Slice(start, p.pos)
	p.pos = min(p.pos+1, end)
	return code
}

// Walk calls visit for some statements and all inside them, in the order of the text.
func Walk(stmts []*Stmt, visit func(*Stmt)) {
	for _, s := range stmts {
		visit(s)
		Walk(s.Body, visit)
		Walk(s.Else, visit)
	}
}
