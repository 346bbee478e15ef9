//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime/metrics"
	"runtime/pprof"
	"syscall"
	"time"
)

// usage is what the service has used so far, and the memory that it now holds.
type usage struct {
	CPU                       time.Duration
	Allocated, Memory, Stacks uint64
}

func currentUsage() usage {
	var used syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	return usage{
		CPU:       time.Duration(used.Utime.Nano() + used.Stime.Nano()),
		Allocated: samples[0].Value.Uint64(),
		Memory:    samples[1].Value.Uint64() - samples[2].Value.Uint64(),
		Stacks:    samples[3].Value.Uint64(),
	}
}

// serve is the child process. It prints its address, answers each line of input
// with its usage, and ends with the input, and so with its parent.
func serve(contender, backEnd string, calls, limit int) {
	// HTTP/2, or each waiting call would hold a file descriptor and a port.
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client, url := &http.Client{Transport: transport}, "http://"+backEnd
	first, err := client.Get(url) // so that all calls share one connection
	must(err)
	must(first.Body.Close())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() { must(http.Serve(listener, contenders[contender](setting{client, url, calls, limit}))) }()
	if *profile != "" {
		file, err := os.Create(*profile)
		must(err)
		must(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	out := json.NewEncoder(os.Stdout)
	must(out.Encode(listener.Addr().String()))
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		must(out.Encode(currentUsage()))
	}
}

// A service is the parent's handle on the child.
type service struct {
	address string
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

func startService(t trial, backEnd string) *service {
	self, err := os.Executable()
	must(err)
	s := &service{process: exec.Command(self,
		"-serve", t.contender, "-backend", backEnd,
		"-calls", fmt.Sprint(t.calls), "-limit", fmt.Sprint(t.limit), "-cpuprofile", *profile)}
	s.process.Stderr = os.Stderr
	s.in, err = s.process.StdinPipe()
	must(err)
	out, err := s.process.StdoutPipe()
	must(err)
	must(s.process.Start())
	s.out = json.NewDecoder(out)
	must(s.out.Decode(&s.address))
	return s
}

func (s *service) usage() (u usage) {
	fmt.Fprintln(s.in)
	must(s.out.Decode(&u))
	return u
}

func (s *service) stop() {
	must(s.in.Close())
	must(s.process.Wait())
}
