package web

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/cmd/sluice/internal/listen"
)

func post(ctx context.Context, s *Server, path, body string, header ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	if header != nil {
		request.Header.Set(header[0], header[1])
	}
	s.ServeHTTP(response, request)
	return response
}

func TestBadRequestsStartNothing(t *testing.T) {
	for _, c := range []struct {
		path, body string
		header     []string
		status     int
		want       string
	}{
		{"/lessons/absent", "{}", nil, http.StatusNotFound, "no such lesson"},
		{"/lessons/overflow", `{"Settings":{"rate":51}}`, nil, http.StatusBadRequest, "rate must be from 1 to 50"},
		{"/lessons/overflow", `{"Settings":{"prefetch":0}}`, nil, http.StatusBadRequest, "prefetch must be from 1 to 16"},
		{"/lessons/overflow", `{"Settings":{"show":-1}}`, nil, http.StatusBadRequest, "show must be"},
		{"/lessons/overflow", `{"Settings":{"speed":1}}`, nil, http.StatusBadRequest, `no setting "speed"`},
		{"/lessons/overflow", `{"Settings":{"rate":1.5}}`, nil, http.StatusBadRequest, "1.5"},
		{"/lessons/overflow", strings.Repeat(" ", maxBody) + "{}", nil, http.StatusBadRequest, "too large"},
		{"/lessons/overflow", "{}", []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden, "cross-origin"},
		{"/lessons/overflow", "{}", []string{"Origin", "http://other.example"}, http.StatusForbidden, "cross-origin"},
		{"/runs/any", `{"Action":"crash"}`, []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden, "cross-origin"},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := post(t.Context(), New(lessons.All()), c.path, c.body, c.header...)
			if got.Code != c.status || !strings.Contains(got.Body.String(), c.want) {
				t.Errorf("%s %.40s %v: got %d %.100q", c.path, c.body, c.header, got.Code, got.Body)
			}
		})
	}
}

func TestRunsAreLimitedAndEndWithTheirRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(lessons.All())
		tabs, closeTabs := context.WithCancel(t.Context())
		for range maxRuns {
			go post(tabs, s, "/lessons/overflow", "{}")
		}
		synctest.Wait()
		if got := post(t.Context(), s, "/lessons/demand", "{}"); got.Code != http.StatusTooManyRequests {
			t.Errorf("one run too many got %d", got.Code)
		}
		for id := range s.runs.Range {
			for body, want := range map[string]int{
				`{"Action":"set","Settings":{"rate":50}}`: http.StatusNoContent,
				`{"Action":"set","Settings":{"rate":51}}`: http.StatusBadRequest,
				`{"Action":"dance"}`:                      http.StatusBadRequest,
				`{"Action":"pause"}`:                      http.StatusNoContent,
			} {
				if got := post(t.Context(), s, "/runs/"+id.(string), body); got.Code != want {
					t.Errorf("%s: got %d %q", body, got.Code, got.Body)
				}
			}
		}
		closeTabs()
		if synctest.Wait(); s.Running() != 0 {
			t.Errorf("%d runs outlive their tabs", s.Running())
		}
	})
}

func TestServeWaitsForItsRuns(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	listener, err := listen.Open(ctx, ":0")
	if err != nil {
		t.Fatal(err)
	}
	s, served := New(lessons.All()), make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	response, err := http.Post(listener.URL()+"lessons/workers", "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); err != nil || !strings.Contains(line, `"Lanes"`) {
		t.Fatalf("the first frame is %q (%v)", line, err)
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
	for id := range s.runs.Range {
		t.Errorf("run %v outlives the server", id)
	}
}

func FuzzHighlightKeepsTheSource(f *testing.F) {
	for _, lesson := range lessons.All() {
		f.Add(lesson.Source)
	}
	f.Add("x /* a\r\nb */ `c\r\n` // d\r\n\"\xff")
	f.Fuzz(func(t *testing.T, source string) {
		var joined strings.Builder
		for _, token := range highlight(source) {
			joined.WriteString(token.Text)
		}
		if joined.String() != source {
			t.Errorf("got %q", joined.String())
		}
	})
}
