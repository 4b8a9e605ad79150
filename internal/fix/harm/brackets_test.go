package harm_test

import "strings"

// This file has the states that a function begins, and must end on every way out.

// The brackets that limit what may stand inside them.
const (
	capture     = "capture"
	mutex       = "mutex"
	savedDevice = "saved-device"
	userEvent   = "user-event"
)

func bracketShapes() []statement {
	return []statement{
		{capture, 4, (*generator).captured, outside()},
		{"context", 2, (*generator).pushedContext, outside()},
		{savedDevice, 2, (*generator).otherDevice, outside(savedDevice)},
		{"gl-objects", 2, (*generator).sharedObjects, nil},
		{userEvent, 2, (*generator).gated, outside(userEvent)},
		{"pinner", 2, (*generator).pinned, outside()},
		{mutex, 3, (*generator).locked, func(g *generator) bool { return !g.isInside(mutex) }},
		{"locking-release", 2, (*generator).lockingRelease, outside(mutex)},
		{"thread-lock", 1, (*generator).onOneThread, nil},
		{"counter", 2, (*generator).counted, nil},
		{"async-copy", 4, (*generator).asyncCopy, outside(userEvent)},
	}
}

// blockInside writes a block while a bracket is open.
func (g *generator) blockInside(name string) {
	g.inside = append(g.inside, name)
	g.block()
	g.inside = g.inside[:len(g.inside)-1]
}

// bracket writes a block between what begin writes and the end that it returns. A deferred
// end gets a function of its own, so that the bracket is closed below it either way.
func (g *generator) bracket(name string, begin func() (end string)) {
	block := func() { g.blockInside(name) }
	if !g.oneIn(4) {
		g.until(begin(), block)
		return
	}
	g.inHelper(func() {
		end := begin()
		deferred := end
		if strings.Contains(end, "\n") {
			deferred = literal(end) + "()"
		}
		g.deferring(deferred, end, block)
	})
}

func (g *generator) captured() {
	g.bracket(capture, func() string {
		graph := g.local("graph")
		end := "C.hipStreamEndCapture(stream, &" + graph + ")\nC.hipGraphDestroy(" + graph + ")"
		g.put("var " + graph + " C.hipGraph_t")
		g.open("C.hipStreamBeginCapture(stream, C.hipStreamCaptureModeGlobal)", end)
		return end
	})
}

func (g *generator) pushedContext() {
	g.bracket("context", func() string {
		const end = "C.hipCtxPopCurrent(nil)"
		g.open("C.hipCtxPushCurrent(context)", end)
		return end
	})
}

func (g *generator) otherDevice() {
	g.bracket(savedDevice, func() string {
		old := g.local("old")
		end := "C.hipSetDevice(" + old + ")"
		g.put("var " + old + " C.int")
		g.call("C.hipGetDevice(&" + old + ")")
		g.open("C.hipSetDevice(1)", end)
		return end
	})
}

func (g *generator) sharedObjects() {
	g.bracket("gl-objects", func() string {
		const end = "C.clEnqueueReleaseGLObjects(queue, 1, &image, 0, nil, nil)"
		g.open("C.clEnqueueAcquireGLObjects(queue, 1, &image, 0, nil, nil)", end)
		return end
	})
}

// gated holds up the queue with a user event.
func (g *generator) gated() {
	g.bracket(userEvent, func() string {
		gate, st := g.local("gate"), g.local("st")
		if g.faultless || g.oneIn(2) {
			g.put("var "+st+" C.cl_int", gate+" := C.clCreateUserEvent(nil, &"+st+")")
			g.leaveIf(st+" != C.CL_SUCCESS", errorOf(st))
		} else {
			g.put(gate + " := C.clCreateUserEvent(nil, nil)")
		}
		return "C.clSetUserEventStatus(" + gate + ", C.CL_COMPLETE)\nC.clReleaseEvent(" + gate + ")"
	})
}

func (g *generator) pinned() {
	g.bracket("pinner", func() string {
		pins, data := g.local("pins"), g.local("data")
		g.put("var "+pins+" runtime.Pinner", data+" := w.array()", pins+".Pin(&"+data+"[0])")
		g.owing(pins+".Unpin()", func() {
			g.call("C.hipMemcpy(nil, unsafe.Pointer(&" + data + "[0]), 4, C.hipMemcpyHostToDevice)")
		})
		return pins + ".Unpin()"
	})
}

func (g *generator) locked() {
	g.bracket(mutex, func() string {
		g.put("w.mu.Lock()")
		return "w.mu.Unlock()"
	})
}

// lockingRelease releases through a wrapper that takes the mutex, so only after the Unlock.
func (g *generator) lockingRelease() {
	name := g.global("release")
	g.declare("(w *world) "+name+"(p unsafe.Pointer)", logAndReturn, func() {
		g.put("w.mu.Lock()", "defer w.mu.Unlock()", free("p"))
	})
	var p string
	if g.oneIn(2) {
		p = g.malloc()
		g.put("w.mu.Lock()")
	} else {
		p = g.local("p")
		g.put("var "+p+" unsafe.Pointer", "w.mu.Lock()")
		g.owing("w.mu.Unlock()", func() { g.mallocInto(p) })
	}
	g.until("w.mu.Unlock()\nw."+name+"("+p+")", func() { g.blockInside(mutex) })
}

func (g *generator) onOneThread() {
	g.bracket("thread-lock", func() string {
		g.put("runtime.LockOSThread()")
		return "runtime.UnlockOSThread()"
	})
}

func (g *generator) counted() {
	g.put("w.depth++")
	g.holding("w.depth--", g.block)
}

// asyncCopy frees host memory once a copy from it is done. The fake runtime counts the
// allocations of this size.
func (g *generator) asyncCopy() {
	host := g.local("host")
	start, wait := "C.hipMemcpyAsync(nil, "+host+", 4, C.hipMemcpyHostToDevice, stream)", "C.hipStreamSynchronize(stream)"
	if g.oneIn(2) {
		start, wait = "C.clEnqueueWriteBuffer(queue, image, C.CL_FALSE, 0, 4, "+host+", 0, nil, nil)", "C.clFinish(queue)"
	}
	g.put(host + " := C.malloc(4096)")
	g.holdingFixed("C.free("+host+")", func() {
		g.open(start, wait)
		g.owing(wait, g.block)
		g.call(wait)
	})
}
