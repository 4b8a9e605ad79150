package csyntax

import (
	"slices"
	"strings"
)

// A scanner splits C text into tokens. A token is its own text: an
// identifier, a number, a quoted literal or an operator.
type scanner struct {
	src      string
	pos      int
	comments []Span
}

// next returns the next token, "\n" at the end of a line, or "" at the end of
// the text. It passes over comments and line continuations.
func (s *scanner) next() string {
	for s.pos < len(s.src) {
		rest := s.src[s.pos:]
		n := 1
		switch c := rest[0]; {
		case c == ' ', c == '\t', c == '\r', c == '\f', c >= 0x80:
			s.pos++
			continue
		case c == '\\':
			s.pos += len(rest) - len(strings.TrimPrefix(strings.TrimLeft(rest[1:], " \t\r"), "\n"))
			continue
		case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*"):
			s.comment()
			continue
		case isWordByte(c):
			for n < len(rest) && continuesWord(c, rest[n]) {
				n++
			}
			if n < len(rest) && rest[n] == '"' && slices.Contains([]string{"R", "LR", "uR", "UR", "u8R"}, rest[:n]) {
				s.pos += n
				rest, n = rest[n:], rawLen(rest[n:])
			}
		case strings.HasPrefix(rest, "<<<"):
			n = 3
		case c == '"' || c == '\'':
			n = quotedLen(rest)
		case len(rest) > 1 && strings.Contains(operators, " "+rest[:2]+" "):
			n = 2
		}
		s.pos += n
		return rest[:n]
	}
	return ""
}

const operators = " << >> == != <= >= && || -> |= ## :: "

// comment passes over a comment.
func (s *scanner) comment() {
	start := s.pos
	if block, ok := strings.CutPrefix(s.src[start:], "/*"); ok {
		_, after, _ := strings.Cut(block, "*/")
		s.pos = len(s.src) - len(after)
	} else {
		for strings.HasSuffix(strings.TrimRight(s.restOfLine(), "\r"), "\\") && s.pos < len(s.src) {
			s.pos++
		}
	}
	s.comments = append(s.comments, Span{start, start + len(strings.TrimRight(s.src[start:s.pos], "\r"))})
}

// rawLen returns the length of the raw string of C++ that starts s: "end(text)end".
func rawLen(s string) int {
	delimiter, text, _ := strings.Cut(s[1:], "(")
	_, after, _ := strings.Cut(text, ")"+delimiter+`"`)
	return len(s) - len(after)
}

// restOfLine returns the raw text up to the end of the line, and passes over it.
func (s *scanner) restOfLine() string {
	line, _, _ := strings.Cut(s.src[s.pos:], "\n")
	s.pos += len(line)
	return line
}

// line returns the remaining tokens of the logical line.
func (s *scanner) line() []string {
	var toks []string
	for t := s.next(); t != "" && t != "\n"; t = s.next() {
		toks = append(toks, t)
	}
	return toks
}

// quotedLen returns the length of the literal that starts s. An unterminated
// one ends with its line.
func quotedLen(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		case '\n':
			return i
		}
	}
	return len(s)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || c == '_' || isDigit(c)
}

// continuesWord reports whether c is part of the name or number that starts with first: 1.5, 1'000.
func continuesWord(first, c byte) bool {
	if c == '.' || c == '\'' {
		return isDigit(first)
	}
	return isWordByte(c)
}

// IsIdent reports whether a token is an identifier or a keyword.
func IsIdent(tok string) bool { return tok != "" && isWordByte(tok[0]) && !isDigit(tok[0]) }

// Closing returns the index of the bracket that closes toks[open], or
// len(toks) if none does.
func Closing(toks []string, open int) int {
	depth := 0
	for i := open; i < len(toks); i++ {
		switch toks[i] {
		case "(", "{", "[":
			depth++
		case ")", "}", "]":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(toks)
}

// Split cuts a list at the commas that are outside brackets.
func Split(toks []string) [][]string {
	var parts [][]string
	start := 0
	for i := 0; i < len(toks); i++ {
		switch toks[i] {
		case "(", "{", "[":
			i = Closing(toks, i)
		case ",":
			parts = append(parts, toks[start:i])
			start = i + 1
		}
	}
	if start < len(toks) {
		parts = append(parts, toks[start:])
	}
	return parts
}

// keywords holds the words that start a statement or an expression.
var keywords = map[string]bool{
	"if": true, "else": true, "for": true, "while": true, "do": true, "switch": true, "case": true, "default": true,
	"return": true, "goto": true, "break": true, "continue": true, "sizeof": true,
}
