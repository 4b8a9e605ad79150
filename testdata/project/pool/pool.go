package pool

type Buffer struct{ Size int }

var free []*Buffer

func Get() *Buffer { return new(Buffer) }

func Put(b *Buffer) { free = append(free, b) }
