// Spends its time in an inlined function, then sleeps in a syscall whose stack it prints.
package main

import (
	"fmt"
	"runtime"
	"syscall"
	"time"
)

var sum uint64

func mix(value uint64) uint64 {
	return value*value/(value%977+3) + 12345
}

//go:noinline
func hotLoop() {
	for i := 0; i < 1000000; i++ {
		sum = mix(sum)
	}
}

//go:noinline
func printStack() *syscall.Timespec {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Println(frame.Function, frame.File, frame.Line)
	}
	return &syscall.Timespec{Nsec: 50e6}
}

func nap() {
	syscall.Nanosleep(printStack(), nil)
}

//go:noinline
func work(done chan bool) {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		hotLoop()
	}
	nap()
	done <- true
}

func main() {
	done := make(chan bool)
	go work(done)
	<-done
}
