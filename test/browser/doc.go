// Package browser has only tests, in which headless Chromium drives the lessons' page
// and the inspector's. They need the build tag "browser": see make test-browser.
package browser
