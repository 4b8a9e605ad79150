package csyntax

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// preprocess returns the tokens of src outside directives and dead #if arms.
// It records the macros, and what the source refers to.
func (d *Decls) preprocess(src string, source *Source) (code Code) {
	s := scanner{src: src}
	var open []conditional
	for t := s.next(); t != ""; t = s.next() {
		dead := len(open) > 0 && open[len(open)-1].dead
		if !dead {
			source.Comments = append(source.Comments, s.comments...)
		}
		if s.comments = s.comments[:0]; t != "#" {
			if t != "\n" && !dead {
				code.add(t, s.pos-len(t))
			}
			continue
		}
		switch word := s.next(); {
		case word == "if" || word == "ifdef" || word == "ifndef":
			source.arms, open = append(source.arms, s.pos), append(open, conditional{settled: dead}.enter(word, s.line()))
		case strings.HasPrefix(word, "el") && len(open) > 0:
			source.arms, open[len(open)-1] = append(source.arms, s.pos), open[len(open)-1].enter(word, s.line())
		case word == "endif" && len(open) > 0:
			source.arms, open = append(source.arms, s.pos), open[:len(open)-1]
			s.line()
		case word == "\n":
		case dead:
			s.line()
		case word == "include" || word == "import":
			if name := includeName().FindStringSubmatch(s.restOfLine()); name != nil {
				if source.Includes = append(source.Includes, name[2]); name[1] == `"` {
					source.Quoted = append(source.Quoted, name[2])
				}
			}
		case word == "cgo":
			for _, dir := range includeDir().FindAllStringSubmatch(s.restOfLine(), -1) {
				source.Dirs = append(source.Dirs, dir[1]+dir[2]+dir[3])
			}
		case word == "define":
			d.define(&s, source)
		default:
			s.line()
		}
	}
	source.Comments = append(source.Comments, s.comments...)
	return code
}

// A conditional is an #if that has not ended yet.
type conditional struct {
	dead    bool // the current arm is not read
	settled bool // nor is any later one
}

// enter returns the conditional in the arm that a directive starts.
func (c conditional) enter(word string, cond []string) conditional {
	bare := strings.Trim(strings.Join(cond, ""), "()")
	never := !strings.HasSuffix(word, "ndef") && neverInC(cond)
	return conditional{dead: c.settled || never, settled: c.settled || bare == "1"}
}

var (
	includeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([<"])([^>"]+)`) })
	includeDir  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s(?:-I\s*"([^"]+)"|"-I([^"]+)"|-I\s*(\S+))`)
	})
)

func (d *Decls) define(s *scanner, source *Source) {
	name := s.next()
	if name == "\n" {
		return
	}
	m := &macro{source: source, takesArgs: strings.HasPrefix(s.src[s.pos:], "(")}
	if m.body = s.line(); m.takesArgs {
		end := Closing(m.body, 0)
		for _, param := range Split(m.body[1:end]) {
			if len(param) > 0 && IsIdent(param[0]) {
				m.params = append(m.params, param[0])
			} else {
				m.params = append(m.params, "__VA_ARGS__")
			}
		}
		m.body = m.body[min(end+1, len(m.body)):]
	} else if IsIdent(name) && len(m.body) > 0 {
		d.addConst(name, &Const{expr: m.body})
	}
	if IsIdent(name) && !keywords[name] {
		d.macros[name] = append(d.macros[name], m)
	}
}

// neverInC reports whether an #if condition is known to be false for cgo.
func neverInC(cond []string) bool {
	if slices.Contains(cond, "||") {
		return false
	}
	words := slices.DeleteFunc(slices.Clone(cond), func(t string) bool { return t == "defined" || t == "(" || t == ")" })
	return len(words) > 0 && (words[0] == "__cplusplus" || (words[0] == "0" || words[0] == "false") && (len(words) == 1 || words[1] == "&&"))
}
