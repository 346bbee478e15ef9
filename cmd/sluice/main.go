// Command sluice copies Kafka topics into SQL tables under backpressure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // for postgres:// DSNs
	"github.com/spf13/pflag"
	_ "modernc.org/sqlite" // for sqlite: DSNs

	"github.com/sluice/sluice/cmd/sluice/internal/console"
)

// Exit statuses other than success.
const (
	statusFailed = 1
	statusUsage  = 2
)

// A subcommand has a file of its own.
type subcommand struct {
	name, summary string
	usage         string // what follows the name in the help text
	maxArgs       int    // that belong to no flag
	// define declares the flags, and returns what to run once they are parsed.
	define func(*pflag.FlagSet) action
}

// An action is a subcommand with its flags bound.
type action func(ctx context.Context, stdout, stderr io.Writer) error

var subcommands = []subcommand{copyCommand, replayCommand, demoCommand, learnCommand}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	if len(args) == 2 && args[0] == "help" {
		args = []string{args[1], "--help"}
	}
	if len(args) == 1 && slices.Contains([]string{"help", "--help", "-help", "-h"}, args[0]) {
		listSubcommands(stdout)
		return 0
	}
	i := slices.IndexFunc(subcommands, func(s subcommand) bool { return len(args) > 0 && s.name == args[0] })
	if i < 0 {
		listSubcommands(stderr)
		return statusUsage
	}
	command := subcommands[i]
	err := command.run(ctx, args[1:], stdout, stderr)
	if err == nil {
		return 0
	}
	message, status := console.Line(err.Error()), statusFailed
	if _, ok := errors.AsType[usageError](err); ok {
		message, status = fmt.Sprintf("%s (see sluice %s --help)", message, command.name), statusUsage
	}
	fmt.Fprintf(stderr, "sluice %s: %s\n", command.name, message)
	return status
}

func (s subcommand) run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := pflag.NewFlagSet(s.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	act := s.define(flags)
	err := flags.ParseAll(args, setOnce(flags))
	// What stands in the wrong place may be a DSN, so no message repeats it.
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		s.help(stdout, flags)
		return nil
	case isUnknown && unknown.GetSpecifiedShortnames() != "":
		return usagef("flags start with two dashes")
	case err != nil:
		return usageError{err}
	case flags.NArg() > s.maxArgs:
		return usagef("an argument belongs to no flag: check the quotes")
	}
	return act(ctx, stdout, stderr)
}

// setOnce refuses a second value for a flag that holds only one, which would be lost.
func setOnce(flags *pflag.FlagSet) func(*pflag.Flag, string) error {
	return func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		given, before := flag.Changed, flag.Value.String()
		if err := flags.Set(flag.Name, value); err != nil || !given || isList || flag.Value.String() == before {
			return err
		}
		if flag.Name == "table" {
			return errors.New("--table is given twice, and a copy writes all its topics into one table: run one for each, with a group of its own")
		}
		return fmt.Errorf("--%s is given twice, with different values", flag.Name)
	}
}

func (s subcommand) help(out io.Writer, flags *pflag.FlagSet) {
	const switchValue = "[=true|false]" // pflag prints it after every switch
	list := strings.ReplaceAll(flags.FlagUsagesWrapped(120), switchValue, strings.Repeat(" ", len(switchValue)))
	fmt.Fprintln(out, strings.TrimSpace(fmt.Sprintf("%s.\n\nUsage: sluice %s %s\n\n%s", s.summary, s.name, s.usage, list)))
}

func listSubcommands(out io.Writer) {
	fmt.Fprint(out, "Usage: sluice COMMAND [FLAGS]\n\n")
	for _, s := range subcommands {
		fmt.Fprintf(out, "  %-8s%s\n", s.name, s.summary)
	}
	fmt.Fprint(out, "\nsluice COMMAND --help lists a command's flags.\n")
}
