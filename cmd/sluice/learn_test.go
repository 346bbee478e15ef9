package main

import (
	"strings"
	"testing"
)

func TestLearn(t *testing.T) {
	t.Parallel()
	for commandLine, want := range map[string]struct {
		status int
		text   string
	}{
		"learn":                {0, "polling"},
		"learn Workers":        {0, "CRASH"},
		"learn marbles":        {statusUsage, "no such lesson"},
		"learn demand drain":   {statusUsage, "belongs to no flag"},
		"learn --listen a:b:c": {statusFailed, "HOST:PORT"},
	} {
		t.Run(commandLine, func(t *testing.T) {
			t.Parallel()
			if status, stdout, stderr := runInProcess(t, commandLine); status != want.status || !strings.Contains(stdout+stderr, want.text) {
				t.Errorf("status %d, with %q and %q", status, stdout, stderr)
			}
		})
	}
}
