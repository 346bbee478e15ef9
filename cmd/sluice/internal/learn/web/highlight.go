package web

import (
	"go/scanner"
	gotoken "go/token"
	"slices"
)

// A token is a piece of source, with its class in the style sheet.
type token struct{ Class, Text string }

// highlight cuts source into tokens, whose texts add up to it.
func highlight(source string) (tokens []token) {
	file := gotoken.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	done := 0
	for previous := gotoken.ILLEGAL; previous != gotoken.EOF; {
		pos, kind, text := s.Scan()
		start := file.Offset(pos)
		end, class := min(start+len(text), len(source)), ""
		switch {
		case kind == gotoken.COMMENT:
			class = "comment"
		case kind.IsKeyword():
			class = "keyword"
		case slices.Contains([]gotoken.Token{gotoken.STRING, gotoken.INT, gotoken.FLOAT}, kind):
			class = "literal"
		case kind == gotoken.IDENT && previous == gotoken.PERIOD && end < len(source) && source[end] == '(':
			class = "call"
		}
		if previous = kind; class != "" {
			tokens, done = append(tokens, token{"", source[done:start]}, token{class, source[start:end]}), end
		}
	}
	return append(tokens, token{"", source[done:]})
}
