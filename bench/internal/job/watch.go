package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/sluice/sluice/bench/internal/results"
	"github.com/shirou/gopsutil/v4/process"
)

// A reading is a copy's state at one moment.
type reading struct {
	at, cpu time.Duration
	rows    int
}

// watch runs a contender until the table is full or the time is up, and then ends it.
func watch(ctx context.Context, command []string, db *database, limit time.Duration) (readings []reading, peakRSS int64, err error) {
	running, stop := context.WithCancel(ctx)
	var log bytes.Buffer
	cmd := exec.CommandContext(running, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "SLUICE_DSN="+db.config.FormatDSN(), "MYSQL_PWD="+db.config.Passwd)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	start := time.Now()
	if err := cmd.Start(); err != nil {
		stop()
		return nil, 0, err
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	defer func() {
		stop()
		<-exited
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, &log)
		}
	}()

	contender := process.Process{Pid: int32(cmd.Process.Pid)}
	for now := (reading{}); now.rows < db.records && now.at < limit; {
		select {
		case <-exited:
			return nil, 0, errors.Join(errors.New("it ended early"), ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
		if now.rows, err = db.progress(ctx); err != nil {
			return nil, 0, err
		}
		times, err := contender.TimesWithContext(ctx)
		if err != nil {
			return nil, 0, err
		}
		now.at, now.cpu = time.Since(start), time.Duration((times.User+times.System)*float64(time.Second))
		readings = append(readings, now)
	}
	peakRSS, err = highWater(cmd.Process.Pid)
	return readings, peakRSS, err
}

var highWaterLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// highWater reads a live process's peak RSS. Its rusage would include this process's own.
func highWater(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterLine.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("its peak RSS cannot be read"), err)
	}
	kiB, err := strconv.ParseInt(string(match[1]), 10, 64)
	return kiB << 10, err
}

// steadyState rates a copy from a quarter of its rows to nineteen twentieths,
// which leaves out start-up, the JIT's warm-up and the last partial batches.
func steadyState(readings []reading) (results.Copy, error) {
	last := readings[len(readings)-1]
	reached := func(rows int) int { return slices.IndexFunc(readings, func(r reading) bool { return r.rows >= rows }) }
	steady := readings[reached(last.rows/4) : reached(last.rows*19/20)+1]
	from, to := steady[0], steady[len(steady)-1]
	if len(steady) < 4 || to.rows == from.rows {
		return results.Copy{}, fmt.Errorf("%d rows in %v are too few to rate", last.rows, last.at)
	}
	rate := func(from, to reading) float64 { return float64(to.rows-from.rows) / (to.at - from.at).Seconds() }
	rated := results.Copy{Took: last.at, Rate: rate(from, to), CPUPerRow: (to.cpu - from.cpu) / time.Duration(to.rows-from.rows)}
	for third, n := 0, len(steady)-1; third < 3; third++ {
		rated.Rates = append(rated.Rates, rate(steady[third*n/3], steady[(third+1)*n/3]))
	}
	return rated, nil
}
