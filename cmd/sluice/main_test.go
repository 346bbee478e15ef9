package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/testenv"
)

func runInProcess(t *testing.T, commandLine string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(t.Context(), strings.Fields(commandLine), &out, &errs)
	return status, out.String(), errs.String()
}

func TestMistakesAreRefusedBeforeConnecting(t *testing.T) {
	t.Setenv("SLUICE_DSN", "")
	route := " --brokers " + testenv.ClosedPort(t) + " --topic t --group g --table items --dsn sqlite:" + t.TempDir() + "/absent/db "
	for commandLine, want := range map[string]string{
		"copy --topic t":                                                 "missing --brokers, --group, --dsn (or SLUICE_DSN), --table",
		"copy me:hunter2@/db":                                            "belongs to no flag",
		"copy -dsn=me:hunter2@/db":                                       "two dashes",
		"copy --dns=me:hunter2@/db":                                      "unknown flag: --dns",
		"copy" + route + "--dsn me:hunter2@/db":                          "--dsn is given twice",
		"copy" + route + "--topic B --table b":                           "--table is given twice",
		"copy" + route + "--until-end --until-end=false":                 "--until-end is given twice",
		"copy" + route + "--batch-bytes 1000kB --batch-bytes 1001kB":     "--batch-bytes is given twice",
		"replay" + route + "--from oldest --from newest":                 "--from is given twice",
		"copy" + route + "--table items --writers 2 --writers 02":        "no SQLite database",
		"copy" + route + "--silence-timeout 0":                           "--silence-timeout",
		"copy" + strings.Replace(route, "sqlite:", "me:hunter2@host", 1): "cannot read the DSN",
		"copy" + route + "--delivery twice":                              "exactly-once or at-least-once",
		"copy" + route + "--start 01/02/2026":                            "--start takes",
		"copy" + route + "--batch-rows 0":                                "--batch-rows",
		"copy" + route + "--writers 0":                                   "--writers",
		"copy" + route + "--batch-wait -1s":                              "--batch-wait",
		"copy" + route + "--batch-bytes lots":                            "32MiB",
		"copy" + route + "--session-timeout 6s --heartbeat 5s":           "half of the session timeout",
		"copy" + route + "--dead-letter-topic t":                         "also read",
		"copy" + route + "--sasl plain --sasl-password hunter2":          "needs a user",
		"copy" + route + "--tls-ca main.go":                              "no PEM certificate",
		"copy" + route + "--tls-cert main.go":                            "--tls-cert",
		"replay" + route:                                                 "--from takes",
	} {
		status, _, stderr := runInProcess(t, commandLine)
		if status == 0 || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 || strings.Contains(stderr, "hunter2") {
			t.Errorf("%s: status %d and %q, want one line with %q", commandLine, status, stderr, want)
		}
	}
}

func TestPositionsAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{
		"Oldest", "latest", " 2026-01-31 ", "2026-01-31 09:00", "2026-01-31 09:00:00", "2026-01-31t09:00:00.5z", "2026-01-31T09:00+01:00",
	} {
		if _, err := parsePosition("--start", text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestHelp(t *testing.T) {
	t.Setenv("SLUICE_DSN", "me:hunter2@/db")
	if status, _, stderr := runInProcess(t, "paste"); status != statusUsage || !strings.Contains(stderr, "copy") {
		t.Errorf("an unknown command gave status %d and %q", status, stderr)
	}
	for commandLine, want := range map[string]string{"--help": "demo", "copy --help": "--until-end", "help replay": "--from"} {
		if status, stdout, _ := runInProcess(t, commandLine); status != 0 || !strings.Contains(stdout, want) || strings.Contains(stdout, "hunter2") {
			t.Errorf("%s: status %d and %q", commandLine, status, stdout)
		}
	}
}

func TestEveryFlagOfCopyIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/copy.md")
	must(t, err)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	copyCommand.define(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(string(manual), "`--"+flag.Name) {
			t.Errorf("docs/copy.md does not mention --%s", flag.Name)
		}
	})
}
