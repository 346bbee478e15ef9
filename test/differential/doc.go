// Package differential runs the same random pipelines on Sluice and on Project
// Reactor, and compares what their subscribers see. It has only tests; the Java
// half is in the folder reactor. See docs/testing.md.
package differential
