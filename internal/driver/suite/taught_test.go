package suite_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A row is the body of a function, and the rules that report in it.
type row struct{ code, want string }

func expectRules(t *testing.T, frame facttest.Case, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run("", func(t *testing.T) {
			c := frame
			c.Source = strings.ReplaceAll(c.Source, "ROW", r.code)
			var rules, messages []string
			for _, f := range new(suite.Config).Find(c.Analyze(t)).Findings {
				rules, messages = append(rules, f.Rule.Name), append(messages, f.Message)
			}
			if got := strings.Join(rules, " "); got != r.want {
				t.Errorf("%s\n got %q %q\nwant %q", r.code, got, messages, r.want)
			}
		})
	}
}

const fftStatus = "[[status]]\ntype = 'example.test/m/lib.Code'\nsuccess = 'OK'\n"

func TestTaughtStatus(t *testing.T) {
	const api = `type Code int
		const ( CODES )
		var state Code
		func Run() Code { return state }
		func Plan() (int, Code) { return 1, state }
		func Destroy() Code { return state }
		func Again(c Code) Code { return c }
		func FromError(err error) Code { if err != nil { return Failed }; return OK }
		func Open() (*Handle, Code) { return last, state }
		type Handle struct{ N int }; var last *Handle
		func Size() int { return 1 }
		type Engine interface { Run() Code }`
	for name, codes := range map[string]string{"success is 0": "OK Code = iota; Failed; Busy", "success is 1": "Failed Code = iota; OK; Busy"} {
		t.Run(name, func(t *testing.T) {
			expectRules(t, facttest.Case{
				Project: fftStatus, Lib: strings.Replace(api, "CODES", codes, 1),
				Source: `func run() error { if c := lib.Run(); c != lib.OK { return fmt.Errorf("%d", c) }; return nil }
					func must(c lib.Code) lib.Code { if c != lib.OK { panic(c) }; return c }
					func f(e lib.Engine) error { ROW; return nil }`,
			}, []row{
				{"lib.Run()", "unchecked"},
				{"e.Run()", "unchecked"},
				{"run()", "unchecked"},
				{"defer lib.Destroy()", "cleanup"},
				{"c := lib.Run(); c = lib.Run(); must(c)", "unread"},
				{"if lib.Run() == lib.Busy { return io.EOF }", "partial"},
				{"if lib.Run() == lib.Failed { return io.EOF }", "partial"},
				{"n, c := lib.Plan(); all := make([]int, 8/n); if c != lib.OK { return io.EOF }; println(all)", "unguarded"},
				{"h, c := lib.Open(); n := h.N; if c != lib.OK { return io.EOF }; println(n)", "unguarded"},

				{"if lib.Run() != lib.OK { return io.EOF }", ""},
				{"if c := lib.Run(); c == lib.OK { return nil } else { return io.EOF }", ""},
				{"switch lib.Run() { case lib.OK, lib.Busy: default: return io.EOF }", ""},
				{"if int(lib.Run()) != int(lib.OK) { return io.EOF }", ""},
				{"must(lib.Run())", ""},
				{"lib.Size()", ""},
				{"lib.Again(lib.OK)", ""},
				{"lib.FromError(io.EOF)", ""},
				{"n, c := lib.Plan(); if c != lib.OK { return io.EOF }; println(8 / n)", ""},
			})
		})
	}
}

func TestTaughtSuccessAsNumber(t *testing.T) {
	expectRules(t, facttest.Case{
		Project: "[[status]]\ntype = 'example.test/m/p.Code'\nsuccess = 1",
		Source: `/* int start(void); int count(void); */
			type Code int
			func check(c Code) error { if c != 1 { return io.EOF }; return nil }
			func start() error { return check(Code(C.start())) }
			func f() error { ROW; return nil }`,
	}, []row{
		{"start()", "unchecked"},
		{"if Code(C.start()) == 0 { return io.EOF }", "partial"},
		{"if Code(C.start()) != 1 { return io.EOF }", ""},
		{"if C.start() != 1 { return io.EOF }", ""},
		{"C.count()", ""},
	})
}

func TestTaughtPair(t *testing.T) {
	pair := func(open, close string) string {
		return "[[pair]]\nopen = 'example.test/m/lib." + open + "'\nclose = 'example.test/m/lib." + close + "'\n"
	}
	const fail = "if lib.Run() != lib.OK { return io.EOF }; "
	expectRules(t, facttest.Case{
		Project: fftStatus + pair("Get", "Put") + pair("Get", "PutAll") + pair("Pool.Take", "Pool.Give") + pair("Slice.Malloc", "Slice.Free") +
			pair("Device.Acquire", "Device.Release") + pair("Fill", "Put") + pair("Try", "Put") +
			pair("Device.TryAcquire", "Device.Release") + pair("TakeID", "GiveID") + pair("Of.Get", "Of.Put"),
		Lib: `type Code int; const OK Code = 0
			func Run() Code { return OK }
			func (c Code) Log() { logged = &c }; var logged *Code
			type Buf struct{ N int; Data []byte }
			var all []*Buf
			func Get() *Buf { return all[0] }
			func Fill(b **Buf) { *b = all[0] }
			func Put(b *Buf) { all = append(all, b) }
			func PutAll(bufs ...*Buf) { all = append(all, bufs...) }
			func Keep(b *Buf) { all = append(all, b) }
			func Offer(b *Buf) bool { Keep(b); return true }
			func Launch(b *Buf) Code { Keep(b); return OK }
			type Pool interface { Take(ctx context.Context) (*Buf, error); Give(ctx context.Context, b *Buf) }
			type Slice struct{ p *int }
			var last *Slice
			func (s *Slice) Malloc() (Slice, Code) { last = s; return *s, OK }
			func (s *Slice) Part() int { last = s; return 0 }
			func (s *Slice) Free() { last = s }
			type Device struct{}
			func (*Device) Acquire() {}
			func (*Device) TryAcquire() bool { return len(all) > 0 }
			func (*Device) Release() {}
			func Try() (*Buf, bool) { return Get(), len(all) > 0 }
			func (b *Buf) Bytes() []byte { return b.Data }
			func TakeID() int { return len(all) - 1 }
			func GiveID(id int) {}
			type Of[T any] struct{ free []*T }
			func (p *Of[T]) Get() *T { return p.free[0] }
			func (p *Of[T]) Put(t *T) { p.free = append(p.free, t) }`,
		Source: `var kept *int
			func read([]byte) {}
			func need(ok bool) error { if !ok { return io.EOF }; return nil }
			func work(id int) error { return need(id%2 == 0) }
			func f(pool lib.Pool, d *lib.Device, ints *lib.Of[int]) error { ROW; return nil }`,
	}, []row{
		{"b := lib.Get(); " + fail + "lib.Put(b)", "leak"},
		{"lib.Get()", "leak"},
		{"var b *lib.Buf; lib.Fill(&b); " + fail + "lib.Put(b)", "leak"},
		{"b := lib.Get(); if lib.Launch(b) != lib.OK { return io.EOF }; lib.Put(b)", "leak"},
		{"b := lib.Get(); defer lib.Put(b); lib.Put(b)", "released"},
		{"b, err := pool.Take(nil); if err != nil { return err }; " + fail + "pool.Give(nil, b)", "leak"},
		{"var s lib.Slice; if _, c := s.Malloc(); c != lib.OK { return io.EOF } else { c.Log() }; s.Part(); " + fail + "s.Free()", "leak"},
		{"d.Acquire(); " + fail + "d.Release()", "leak"},
		{"b, ok := lib.Try(); if !ok { return io.EOF }; " + fail + "lib.Put(b)", "leak"},
		{"if !d.TryAcquire() { return io.EOF }; " + fail + "d.Release()", "leak"},
		{"id := lib.TakeID(); if id < 0 { return io.EOF }; " + fail + "lib.GiveID(id)", "leak"},
		{"var s lib.Slice; _, c := s.Malloc(); if c != lib.OK { return io.EOF }; c = lib.Run(); if c != lib.OK { return io.EOF }; s.Free()", "leak"},
		{"b, ok := lib.Try(); if !ok { return io.EOF }; ok = len(b.Data) > 0; if ok { return io.EOF }; lib.Put(b)", "leak"},
		{"b, ok := lib.Try(); switch { case !ok: return io.EOF }; " + fail + "lib.Put(b)", "leak"},
		{"b, ok := lib.Try(); if err := need(ok); err != nil { return err }; " + fail + "lib.Put(b)", "leak"},
		{"id := lib.TakeID(); if err := work(id); err != nil { return err }; lib.GiveID(id)", "leak"},
		{"b := lib.Get(); if b == nil { return io.EOF }; " + fail + "lib.Put(b)", "leak"},
		{"n := ints.Get(); ints.Put(n); ints.Put(n)", "released"},
		{"b := lib.Get(); data := b.Bytes(); read(data); " + fail + "lib.Put(b)", "leak"},

		{"b := lib.Get(); defer lib.Put(b); " + fail + "b.N++", ""},
		{"b := lib.Get(); lib.Keep(b); " + fail + "b.N++", ""},
		{"b := lib.Get(); if lib.Offer(b) { return nil }; lib.Put(b)", ""},
		{"b := lib.Get(); if lib.Launch(b) == lib.OK { return nil }; lib.Put(b)", ""},
		{"a, b := lib.Get(), lib.Get(); defer lib.PutAll(a, b); " + fail + "b.N++", ""},
		{"b := lib.Get(); lib.Put(b); b = lib.Get(); lib.Put(b)", ""},
		{"b, err := pool.Take(nil); if err != nil { return err }; pool.Give(nil, b)", ""},
		{"var s lib.Slice; x, c := s.Malloc(); if c != lib.OK { return io.EOF }; defer x.Free(); " + fail + "s.Part()", ""},
		{"var s lib.Slice; if _, c := s.Malloc(); c != lib.OK { return io.EOF }; defer s.Free(); " + fail + "s.Part()", ""},
		{"d.Acquire(); d.Release(); d.Acquire(); defer d.Release(); " + fail + "d = nil", ""},
		{"b, ok := lib.Try(); if !ok { return io.EOF }; lib.Put(b)", ""},
		{"if b, ok := lib.Try(); ok { lib.Put(b) } else { return io.EOF }", ""},
		{"for range 3 { b, ok := lib.Try(); if !ok { continue }; lib.Put(b) }; " + fail, ""},
		{"if !d.TryAcquire() { return io.EOF }; d.Release()", ""},
		{"b, err := pool.Take(nil); if err != nil { " + fail + "return nil }; pool.Give(nil, b)", ""},
		{"b, ok := lib.Try(); switch { case !ok: return io.EOF }; lib.Put(b)", ""},
		{"b := lib.Get(); switch b != nil { case false: return io.EOF }; lib.Put(b)", ""},
		{"id := lib.TakeID(); held := id >= 0; if !held { return io.EOF }; lib.GiveID(id)", ""},
		{"b, ok := lib.Try(); if err := need(ok); err != nil { return err }; lib.Put(b)", ""},
		{"b, ok := lib.Try(); for !ok { b, ok = lib.Try() }; lib.Put(b)", ""},
		{"id := lib.TakeID(); if id == -1 { return io.EOF }; lib.GiveID(id)", ""},
		{"n := ints.Get(); if lib.Run() != lib.OK { kept = n; return io.EOF }; ints.Put(n)", ""},
		{"b := lib.Get(); data := b.Data; go func() { read(data) }(); " + fail + "lib.Put(b)", ""},
		{"b := lib.Get(); data := b.Bytes(); head := data[:4]; defer read(head); " + fail + "lib.Put(b)", ""},
	})
}

func TestExcludedCalls(t *testing.T) {
	expectRules(t, facttest.Case{
		Project: "exclude-calls = ['clFlush', 'C.shim', 'example.test/m/p.Queue.Close']",
		Source: `/* static int shim(void) { clFlush(0); return clFinish(0); } */
			type Queue struct{}
			func (Queue) Close() C.cl_int { return C.clReleaseCommandQueue(nil) }
			func Close() C.cl_int { return C.clReleaseCommandQueue(nil) }
			func flush() C.cl_int { return C.clFlush(nil) }
			func both() C.cl_int { if st := flush(); st != 0 { return st }; return C.clFinish(nil) }
			func late() (st C.cl_int) { defer func() { st = C.clFinish(nil) }(); return flush() }
			func viaShim() C.int { return C.shim() }
			func beyondShim() C.int { if st := viaShim(); st != 0 { return st }; return C.int(C.clFinish(nil)) }
			func f(q Queue) { ROW }`,
	}, []row{
		{"C.clFinish(nil)", "unchecked"},
		{"both()", "unchecked"},
		{"late()", "unchecked"},
		{"beyondShim()", "unchecked"},
		{"Close()", "cleanup"},
		{"C.clReleaseCommandQueue(nil)", "cleanup"},
		{"C.clFlush(nil)", ""},
		{"flush()", ""},
		{"C.shim()", ""},
		{"viaShim()", ""},
		{"defer q.Close()", ""},
		{"st := C.clFlush(nil); st = C.clFinish(nil); if st != 0 { panic(st) }", ""},
	})
}
