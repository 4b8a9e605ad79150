package bindings

import (
	"fmt"
	"log"
	"os"

	"corpus/owned"
	"corpus/plain"
)

func insist(err error) {
	if err != nil {
		panic(err)
	}
}

func orQuit(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func syncOrPanic() { insist(owned.Sync()) }

func rescue(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
}

func annotate(err *error) {
	if *err != nil {
		*err = fmt.Errorf("work: %w", *err)
	}
}

func attempt(work func()) (err error) {
	defer rescue(&err)
	work()
	return nil
}

func caughtByHelper() (err error) {
	defer rescue(&err)
	syncOrPanic()
	return nil
}

func caughtByLiteral() (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	insist(owned.Sync())
	return nil
}

func caughtAround() error { return attempt(syncOrPanic) }

func caughtElsewhere() error { return plain.Shield(func() { syncOrPanic() }) }

func droppedPanics() {
	caughtByHelper()  // want `caughtByHelper is not checked`
	caughtByLiteral() // want `caughtByLiteral is not checked`
	caughtAround()    // want `caughtAround is not checked`
	caughtElsewhere() // want `caughtElsewhere is not checked`
}

func notCaught() (err error) {
	defer annotate(&err)
	syncOrPanic()
	return os.Remove("lock")
}

func cannotBeCaught() (err error) {
	defer rescue(&err)
	orQuit(owned.Sync())
	return nil
}

func otherPanic() error { return attempt(func() { insist(os.Remove("lock")) }) }

func locked(work func()) error {
	work()
	return os.Remove("lock")
}

func passesThrough() error { return locked(syncOrPanic) }

func noPanicLost() {
	notCaught()
	cannotBeCaught()
	otherPanic()
	passesThrough()
}
