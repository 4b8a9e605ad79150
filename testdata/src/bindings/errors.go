// Package bindings has ways to make an error of a status that nothing can prove right.
package bindings

/*
#cgo CFLAGS: -D__HIP_PLATFORM_AMD__
#cgo LDFLAGS: -lamdhip64
#include <hip/hip_runtime_api.h>

static const char *complaint(hipError_t e) { return e ? hipGetErrorName(e) : 0; }
static const char *reset(void) { return complaint(hipDeviceReset()); }
static const char *version(void) { return "1"; }
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"

	"corpus/backend"
	"corpus/contract"
	"corpus/owned"
	"corpus/plain"
)

var errDevice = errors.New("the device has failed")

func ofText(text *C.char) error {
	if text == nil {
		return nil
	}
	message := C.GoString(text)
	return errors.New(message)
}

func ofComplaint(st C.hipError_t) error { return ofText(C.complaint(st)) }

func ofBuilder(st C.hipError_t) error {
	var b strings.Builder
	if fmt.Fprint(&b, st); b.String() == "0" {
		return nil
	}
	return errors.New(b.String())
}

var rows = []struct {
	code int
	err  error
}{{0, nil}}

func ofRows(st C.hipError_t) error {
	for _, row := range rows {
		if row.code == int(st) {
			return row.err
		}
	}
	return fmt.Errorf("hip: %d", st)
}

var strict bool

func ofFlag(st C.hipError_t) error {
	if st != C.hipSuccess {
		if strict {
			panic(st)
		}
		return errDevice
	}
	return nil
}

// Translate may be replaced.
var Translate func(code uint32) error

type translator interface{ Translate(code uint32) error }

type session struct {
	translator
	broken error
	tasks  chan func() error
	done   chan error
}

func (s *session) onThread(task func() error) error {
	s.tasks <- task
	return <-s.done
}

func works() bool { return C.hipInit(0) == C.hipSuccess }

func lastText() string { return C.GoString(C.hipGetErrorString(C.hipGetLastError())) }

func viaText() error         { return ofComplaint(C.hipInit(0)) }
func viaShimText() error     { return ofText(C.reset()) }
func viaBuilder() error      { return ofBuilder(C.hipInit(0)) }
func viaRows() error         { return ofRows(C.hipInit(0)) }
func viaFlag() error         { return ofFlag(C.hipInit(0)) }
func viaHook() error         { return Translate(uint32(C.hipInit(0))) }
func viaOtherPackage() error { return plain.FromCode(int(C.hipInit(0))) }
func viaCallback() error     { return plain.Again(owned.Sync) }
func viaLastText() error     { return errors.New(lastText()) }

func viaVariable() error {
	st := C.hipInit(0)
	err := ofComplaint(st) // want `ofComplaint is stored in err and overwritten`
	err = os.Remove("lock")
	return err
}

func (s *session) viaInterface() error { return s.Translate(uint32(C.hipInit(0))) }
func (s *session) viaThread() error    { return s.onThread(owned.Sync) }

func (s *session) viaField() error {
	if C.hipInit(0) != C.hipSuccess {
		return s.broken
	}
	return nil
}

func viaTruth() error {
	if works() {
		return nil
	}
	return errDevice
}

func viaChannel() error {
	done := make(chan error, 1)
	go func() {
		err := owned.Sync()
		done <- err
	}()
	err := <-done
	return err
}

func viaBatch() error {
	var b plain.Batch
	b.Run(owned.Sync)
	return b.Outcome()
}

func viaStruct() error {
	outcome := struct{ err error }{owned.Sync()}
	return outcome.err
}

func viaOwnNumber() int {
	if owned.Sync() != nil {
		return 1
	}
	return 0
}

func onRequest(stop bool) error {
	if err := owned.Sync(); err != nil {
		if stop {
			panic(err)
		}
		return err
	}
	return nil
}

var viaOnce = sync.OnceValue(owned.Sync)

func dropped(s *session) {
	viaText()                       // want `^the GPU error of viaText is not checked; viaText wraps hipInit \(unchecked\)$`
	viaShimText()                   // want `viaShimText is not checked`
	viaBuilder()                    // want `viaBuilder is not checked`
	viaRows()                       // want `viaRows is not checked`
	viaFlag()                       // want `viaFlag is not checked`
	viaHook()                       // want `viaHook is not checked`
	viaOtherPackage()               // want `viaOtherPackage is not checked`
	viaCallback()                   // want `viaCallback is not checked`
	viaLastText()                   // want `viaLastText is not checked`
	s.viaInterface()                // want `s.viaInterface is not checked`
	s.viaThread()                   // want `s.viaThread is not checked`
	s.viaField()                    // want `s.viaField is not checked`
	viaTruth()                      // want `viaTruth is not checked`
	viaChannel()                    // want `viaChannel is not checked`
	viaBatch()                      // want `viaBatch is not checked`
	viaStruct()                     // want `viaStruct is not checked`
	viaOwnNumber()                  // want `the status of viaOwnNumber is not checked`
	onRequest(false)                // want `onRequest is not checked`
	viaOnce()                       // want `viaOnce is not checked`
	s.onThread(owned.Sync)          // want `s.onThread is not checked`
	plain.Again(owned.Sync)         // want `plain.Again is not checked`
	Translate(uint32(C.hipInit(0))) // want `C.hipInit is not checked`
}

// None of the errors below can carry a GPU failure.

func record(w io.Writer, st C.hipError_t) error {
	log.Print(st)
	_, err := io.WriteString(w, "done")
	return err
}

func recorded(w io.Writer) error { return record(w, C.hipInit(0)) }

func printed(w io.Writer) error {
	_, err := fmt.Fprintln(w, C.hipInit(0))
	return err
}

func published(w io.Writer) error {
	s := &plain.Summary{Text: fmt.Sprint(C.hipInit(0))}
	return plain.Publish(w, s)
}

func variableUsedAgain() error {
	err := owned.Sync()
	if err != nil {
		log.Print(err)
	}
	if err = os.Remove("lock"); err != nil {
		return fmt.Errorf("unlocking: %w", err)
	}
	return nil
}

func outputInMessage() error {
	n, err := owned.Count()
	if err != nil {
		log.Fatal(err)
	}
	if n > 8 {
		return fmt.Errorf("%d devices are too many", n)
	}
	return nil
}

func onHost(data []byte) error {
	_, err := os.Stdout.Write(data)
	return err
}

func fallback(data []byte) error {
	if err := owned.Sync(); err != nil {
		return onHost(data)
	}
	return nil
}

func otherText() error { return ofText(C.version()) }

func otherCallback() error { return plain.Again(func() error { return os.Remove("lock") }) }

func (s *session) otherTask() error { return s.onThread(os.Stdout.Sync) }

func otherChannel() error {
	done, gpu := make(chan error, 1), make(chan error, 1)
	gpu <- owned.Sync()
	done <- os.Remove("lock")
	log.Print(<-gpu)
	return <-done
}

func count() int {
	if owned.Sync() != nil {
		return 0
	}
	return 1
}

func nothingToLose(s *session, w io.Writer) {
	recorded(w)
	printed(w)
	published(w)
	variableUsedAgain()
	outputInMessage()
	fallback(nil)
	otherText()
	otherCallback()
	s.otherTask()
	otherChannel()
	count()
	works()
	lastText()
	onRequest(true)
	ofFlag(C.hipInit(0))
	plain.FromCode(2)
	Translate(2)
}

// A status that its variable still has is not lost where it is handed over.
func handedOver(s *session) error {
	st := C.hipInit(0)
	s.Translate(uint32(st))
	if st != C.hipSuccess {
		Translate(uint32(st))
		plain.FromCode(int(st))
		return errDevice
	}
	return nil
}

// Its method is that of an interface, whose implementation is in another package.
type logged struct{ contract.Backend }

type runner interface{ Run() error }

var _ runner = logged{backend.New()}

func throughEmbedded(r runner) {
	r.Run() // want `r.Run is not checked`
}

type batch struct{ results []C.hipError_t }

func (b *batch) firstFailure() error {
	for _, st := range b.results {
		if err := ofComplaint(st); err != nil {
			return err
		}
	}
	return nil
}

func droppedBatch(b *batch) {
	b.firstFailure() // want `b.firstFailure is not checked`
}

// These write what they are given, so their errors are about the writing.
type client interface {
	Encode(v any) error
	Text(code int, text string) error
	Record(err error) error
}

func encodes(c client) error { return c.Encode(C.hipInit(0)) }

func answers(c client) error {
	if err := owned.Sync(); err != nil {
		return c.Text(500, err.Error())
	}
	return nil
}

func serves(c client) {
	encodes(c)
	answers(c)
	c.Record(owned.Sync())
}
