package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"strings"
	"testing"
	"time"
)

// An editor speaks as much of the Language Server Protocol as the tests need.
type editor struct {
	testing.TB
	server   io.Writer
	messages chan message
	lastID   int
	shown    map[string]published // by URI
}

type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

type published struct {
	URI         string
	Version     int
	Diagnostics []diagnostic
}

type (
	position struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	span struct {
		Start position `json:"start"`
		End   position `json:"end"`
	}
	diagnostic struct {
		Range   span            `json:"range"`
		Source  string          `json:"source"`
		Message string          `json:"message"`
		Data    json.RawMessage `json:"data,omitempty"`
		Related json.RawMessage `json:"relatedInformation,omitempty"`
	}
)

func quote[T string | span | diagnostic](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// openEditor starts gopls on a shell's directory, with settings in JSON.
func openEditor(s shell, gopls, settings string) *editor {
	s.env = append(s.env, "GOPLSCACHE="+binDir+"/goplscache", "GO_TELEMETRY_CHILD=2")
	cmd := s.command(gopls)
	in, err := cmd.StdinPipe()
	if err != nil {
		s.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	e := &editor{TB: s.TB, server: in, messages: make(chan message, 10000), shown: map[string]published{}}
	go e.read(out)
	e.call("initialize", fmt.Sprintf(`{"rootUri": %s, "initializationOptions": %s, "capabilities": {"textDocument": {"publishDiagnostics": {"versionSupport": true}}}}`,
		quote("file://"+s.dir), settings))
	e.notify("initialized", "{}")
	return e
}

func (e *editor) read(out io.Reader) {
	defer close(e.messages)
	reader := bufio.NewReader(out)
	for {
		header, err := textproto.NewReader(reader).ReadMIMEHeader()
		if err != nil {
			return
		}
		n, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
		body := make([]byte, n)
		var m message
		if _, err := io.ReadFull(reader, body); err != nil || json.Unmarshal(body, &m) != nil {
			return
		}
		e.messages <- m
	}
}

func (e *editor) send(fields string) {
	body := `{"jsonrpc": "2.0", ` + fields + "}"
	if _, err := fmt.Fprintf(e.server, "Content-Length: %d\r\n\r\n%s", len(body), body); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) notify(method, params string) {
	e.send(fmt.Sprintf(`"method": %q, "params": %s`, method, params))
}

func (e *editor) call(method, params string) string {
	e.Helper()
	e.lastID++
	e.send(fmt.Sprintf(`"id": %d, "method": %q, "params": %s`, e.lastID, method, params))
	for {
		if m := e.next(); m.Method == "" && string(m.ID) == strconv.Itoa(e.lastID) {
			if m.Error != nil {
				e.Fatalf("%s: %s", method, m.Error)
			}
			return string(m.Result)
		}
	}
}

// next handles the next message of the server.
func (e *editor) next() message {
	e.Helper()
	select {
	case m, ok := <-e.messages:
		switch {
		case !ok:
			e.Fatal("gopls has ended")
		case m.Method == "textDocument/publishDiagnostics":
			p := decode[published](e, string(m.Params))[0]
			e.shown[p.URI] = p
		case m.Method != "" && m.ID != nil:
			e.send(fmt.Sprintf(`"id": %s, "result": null`, m.ID))
		}
		return m
	case <-time.After(5 * time.Minute):
		e.Fatal("gopls has nothing more to say")
		return message{}
	}
}

func (e *editor) open(uri, text string) {
	e.notify("textDocument/didOpen", fmt.Sprintf(`{"textDocument": {"uri": %s, "languageId": "go", "version": 1, "text": %s}}`, quote(uri), quote(text)))
}

func (e *editor) change(uri string, version int, text string) {
	e.notify("textDocument/didChange", fmt.Sprintf(`{"textDocument": {"uri": %s, "version": %d}, "contentChanges": [{"text": %s}]}`, quote(uri), version, quote(text)))
}

// ours returns the diagnostics of our rules that are shown for a file.
func (e *editor) ours(uri string) []diagnostic {
	var found []diagnostic
	for _, d := range e.shown[uri].Diagnostics {
		if strings.HasSuffix(d.Message, "("+strings.TrimPrefix(d.Source, "gpu")+")") {
			found = append(found, d)
		}
	}
	return found
}

// await waits until a version of a file shows at least n of our diagnostics.
func (e *editor) await(uri string, version, n int) []diagnostic {
	e.Helper()
	defer func() {
		if e.Failed() {
			e.Logf("wanted %d findings in %s, which shows %+v", n, uri, e.shown[uri])
		}
	}()
	for e.shown[uri].Version != version || len(e.ours(uri)) < n {
		e.next()
	}
	return e.ours(uri)
}

// A quickFix is a code action's title, and the texts that it gives by URI.
type quickFix struct {
	title string
	texts map[string]string
}

// quickFixes returns the fixes of a diagnostic, for files that are ASCII.
func (e *editor) quickFixes(uri string, d diagnostic, text func(uri string) string) []quickFix {
	e.Helper()
	type action struct {
		Title string
		Edit  struct {
			DocumentChanges []struct {
				TextDocument struct{ URI string }
				Edits        []struct {
					Range   span
					NewText string
				}
			}
		}
	}
	var fixes []quickFix
	for _, a := range decode[[]action](e, e.call("textDocument/codeAction", fmt.Sprintf(
		`{"textDocument": {"uri": %s}, "range": %s, "context": {"only": ["quickfix"], "diagnostics": [%s]}}`, quote(uri), quote(d.Range), quote(d))))[0] {
		fix := quickFix{a.Title, map[string]string{}}
		for _, change := range a.Edit.DocumentChanges {
			now := text(change.TextDocument.URI)
			lines := strings.SplitAfter(now, "\n")
			offset := func(p position) int { return len(strings.Join(lines[:p.Line], "")) + p.Character }
			for i := len(change.Edits) - 1; i >= 0; i-- {
				now = now[:offset(change.Edits[i].Range.Start)] + change.Edits[i].NewText + now[offset(change.Edits[i].Range.End):]
			}
			fix.texts[change.TextDocument.URI] = now
		}
		fixes = append(fixes, fix)
	}
	return fixes
}
