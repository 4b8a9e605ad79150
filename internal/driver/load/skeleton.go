package load

import "bytes"

// skeleton returns Go source without comments, function bodies and the elements
// of literals. What is left declares the same types and parses many times as fast.
func skeleton(src []byte) []byte {
	out := make([]byte, 0, len(src)/4)
	dropping := 0 // the depth of braces in what is being dropped
	for i := 0; i < len(src); {
		start := i
		for i < len(src) && !special[src[i]] {
			i++
		}
		if dropping == 0 {
			out = append(out, src[start:i]...)
		}
		if i == len(src) {
			break
		}
		token, keep := nextSpecial(src[i:])
		i += len(token)
		switch {
		case token[0] == '{' && dropping > 0:
			dropping++
		case token[0] == '{':
			before := bytes.TrimRight(out, " \t")
			if !bytes.HasSuffix(before, []byte("struct")) && !bytes.HasSuffix(before, []byte("interface")) {
				dropping = 1
			}
			out = append(out, '{')
			continue
		case token[0] == '}' && dropping > 0:
			dropping--
		}
		if dropping == 0 && keep {
			out = append(out, token...)
		} else if dropping == 0 && bytes.IndexByte(token, '\n') >= 0 {
			out = append(out, '\n')
		}
	}
	return out
}

var special = [256]bool{'{': true, '}': true, '/': true, '"': true, '\'': true, '`': true}

// nextSpecial returns the brace, literal, comment or slash that starts src, and
// whether it is code.
func nextSpecial(src []byte) (token []byte, code bool) {
	through := func(skip int, end string) []byte {
		if n := bytes.Index(src[skip:], []byte(end)); n >= 0 {
			return src[:skip+n+len(end)]
		}
		return src
	}
	switch c := src[0]; {
	case bytes.HasPrefix(src, []byte("//")):
		return through(2, "\n"), false
	case bytes.HasPrefix(src, []byte("/*")):
		return through(2, "*/"), false
	case c == '`':
		return through(1, "`"), true
	case c == '"' || c == '\'':
		n := 1
		for ; n < len(src) && src[n] != c && src[n] != '\n'; n++ {
			if src[n] == '\\' {
				n++
			}
		}
		return src[:min(n+1, len(src))], true
	}
	return src[:1], true
}
