module windows

go 1.22
