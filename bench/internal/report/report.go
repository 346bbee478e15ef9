// Package report renders the performance page and its charts from the results.
package report

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"text/template"

	"github.com/sluice/sluice/bench/internal/results"
)

//go:embed performance.md.tmpl
var pageTemplate string

// Write writes performance.md, and the charts in the folder performance, under dir.
func Write(file *results.File, dir string) error {
	charts := chartFolder(filepath.Join(dir, "performance"))
	if err := os.MkdirAll(string(charts), 0o755); err != nil {
		return err
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"targets":      targetTable,
		"streamLosses": streamLosses,
		"streamTimes":  streamTimes,
		"allocations":  allocations,
		"deliveries":   deliveries,
		"workloads":    workloads,
		"probes":       probes,
		"copies":       copies,
		"pairs":        pairs,
		"watches":      watches,
		"streamChart":  charts.streams,
		"jobChart":     charts.job,
		"heapChart":    charts.heap,
		"count":        count[int],
		"list":         list,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := page.Execute(&text, file); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "performance.md"), text.Bytes(), 0o644)
}
