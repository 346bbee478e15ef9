package results

import (
	"fmt"
	"os/exec"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"
)

// Start notes the time, the machine, and the versions of Sluice, Go and the named modules.
func Start(modules ...string) Run {
	run := Run{Started: time.Now().UTC(), Hardware: hardware(), Versions: []string{runtime.Version()}}
	if commit, err := exec.Command("git", "rev-parse", "--short", "HEAD").Output(); err == nil {
		run.Versions = append(run.Versions, "Sluice "+strings.TrimSpace(string(commit)))
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if slices.Contains(modules, path.Base(module.Path)) {
				run.Versions = append(run.Versions, strings.TrimPrefix(module.Path, "github.com/")+" "+module.Version)
			}
		}
	}
	return run
}

// Finish notes how long the run took.
func (r *Run) Finish() { r.Took = time.Since(r.Started).Round(time.Second) }

func hardware() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 {
		text += " of " + cpus[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		text += fmt.Sprintf(", %.0f GiB", float64(memory.Total)/(1<<30))
	}
	return text
}
