package lifecycle

// Resources returns the function's resources, in the order in which they are first opened.
func (f *Func) Resources() []*Resource { return f.resources }
