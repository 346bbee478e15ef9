package fluxhttp_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
)

func TestRequests(t *testing.T) {
	server, _ := listen(t, http.HandlerFunc(echo), false)
	c := clientOf(t, " "+server.URL+"/v1/?key=k ")
	type put struct {
		ID    string     `path:"id"`
		Tags  []string   `query:"tag"`
		Since *time.Time `query:"since"`
		Token float64    `header:"x-token"`
		User  User       `body:"json"`
	}
	type login struct {
		Name string `form:"name"`
		Keep bool   `form:"keep"`
	}
	update := c.Endpoint[put, string]("put /users/{id}")
	for want, call := range map[string]flux.Mono[string]{
		`GET /v1/a?key=k&x=1%202`:        c.Get[string]("a?x=1 2"),
		`GET /v1//other.test/?key=k`:     c.Get[string]("//other.test/"),
		`GET /v1/a%2Fb%20%C3%A9?key=k`:   c.Get[string]("/a%2Fb é"),
		`GET /v1/?key=k t`:               c.With(fluxhttp.Header("x-token", "t")).Get[string](""),
		`DELETE /v1/a?key=k&q=%26`:       c.Call[string](fluxhttp.Request{Method: "delete", Path: "/a", Query: url.Values{"q": {"&"}}}),
		`GET /v1/users/a%2F%3F%23?key=k`: c.Endpoint[string, string]("GET /users/{id}")("a/?#"),
		`GET /v1/all?key=k`:              c.Endpoint[struct{}, string]("GET /all")(struct{}{}),

		`POST /v1/a?key=k application/json [1]`:                               c.Post[string]("/a", []int{1}),
		`POST /v1/a?key=k application/x-www-form-urlencoded a=b+c`:            c.PostForm[string]("/a", url.Values{"a": {"b c"}}),
		`POST /v1/b?key=k application/json {"id":1,"name":""}`:                c.Endpoint[User, string]("POST /b")(User{ID: 1}),
		`POST /v1/c?key=k application/x-www-form-urlencoded keep=true&name=x`: c.Endpoint[login, string]("POST /c")(login{"x", true}),

		`PUT /v1/users/7?key=k&tag=a&tag=b 1000000000000000000000 application/json {"id":0,"name":"Ann"}`: update(
			put{ID: "7", Tags: []string{"a", "b"}, Token: 1e21, User: User{Name: "Ann"}}),
		`PUT /v1/users/%7Bid%7D?key=k&since=1970-01-01T00%3A00%3A00Z 0 application/json {"id":0,"name":""}`: update(
			put{ID: "{id}", Since: new(time.Unix(0, 0).UTC())}),
	} {
		for range 2 { // a Mono sends again for each subscriber
			got, err := call.Await(t.Context())
			wantIs(t, err, nil)
			equal(t, got, want)
		}
	}
	for want, call := range map[string]flux.Mono[string]{
		`segment ".."`:     update(put{ID: ".."}),
		`segment "."`:      update(put{ID: "a/./b"}),
		"not empty":        update(put{}),
		"whole URL":        c.Get[string]("http://other.test/"),
		"invalid URL":      c.Get[string]("/100%"),
		"unsupported type": c.Post[string]("/", func() {}),
		"both":             c.Call[string](fluxhttp.Request{JSON: 1, Form: url.Values{}}),
		"invalid header":   c.With(fluxhttp.Header("X-Token", "a\r\nAdmin: 1")).Get[string](""),
	} {
		_, err := call.Await(t.Context())
		wantText(t, err, want)
	}
}

func TestEndpointThatDoesNotFitPanics(t *testing.T) {
	c := clientOf(t, "http://service.test")
	type partly struct {
		ID   int `path:"id"`
		Name string
	}
	type query struct {
		Q int `query:"q"`
	}
	type bodies struct {
		A int `form:"a"`
		B int `body:"json"`
	}
	for want, declare := range map[string]func(){
		"a method and a path":  func() { c.Endpoint[int, int]("/users/{id}") },
		"the field Name":       func() { c.Endpoint[partly, int]("PUT /users/{id}") },
		"nothing to fill {id}": func() { c.Endpoint[query, int]("GET /users/{id}") },
		"cannot write a":       func() { c.Endpoint[User, int]("PUT /users/{id}") },
		"takes no body":        func() { c.Endpoint[User, int]("GET /users") },
		"two bodies":           func() { c.Endpoint[bodies, int]("POST /users") },
	} {
		func() {
			defer func() { wantText(t, recover(), want) }()
			declare()
		}()
	}
}

func TestResponses(t *testing.T) {
	get := func(handler http.HandlerFunc) (User, error) {
		return serve(t, handler, fluxhttp.MaxBody(32)).Get[User]("/").Await(t.Context())
	}
	user, err := get(reply(200, "\uFEFF {\"NAME\": \"Ann\"}\r\n"))
	wantIs(t, err, nil)
	equal(t, user, User{Name: "Ann"})
	_, err = get(reply(200, "{}"+strings.Repeat(" ", 30)))
	wantIs(t, err, nil)
	for _, empty := range []http.HandlerFunc{reply(204, ""), reply(200, "null\n")} {
		_, err = get(empty)
		wantIs(t, err, flux.ErrEmpty)
	}
	_, err = get(reply(200, "<html>\x1b[2J"))
	wantText(t, err, `"<html>\x1b[2J"`)
	_, err = get(reply(200, "{}"+strings.Repeat(" ", 31)))
	wantIs(t, err, fluxhttp.ErrTooLarge)
	_, err = get(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		fmt.Fprint(zipped, strings.Repeat(" ", 1000))
		wantIs(t, zipped.Close(), nil)
	})
	wantIs(t, err, fluxhttp.ErrTooLarge)
	_, err = serve(t, reply(200, "OK")).Get[struct{}]("/").Await(t.Context())
	wantIs(t, err, nil)

	_, err = get(reply(418, strings.Repeat("x", 1<<20)))
	if failure, ok := errors.AsType[*fluxhttp.StatusError](err); !ok || failure.Status != 418 || len(failure.Body) != 4096 || len(err.Error()) > 300 {
		t.Errorf("got %v", err)
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	server, _ := listen(t, http.HandlerFunc(func(_ http.ResponseWriter, _ *http.Request) { panic(http.ErrAbortHandler) }), false)
	withPassword := strings.Replace(server.URL, "//", "//ann:hunter2@", 1)
	_, callErr := clientOf(t, withPassword).Get[int]("/users?token=hunter2").Await(t.Context())
	wantText(t, callErr, "GET "+server.URL+"/users: ")
	_, urlErr := fluxhttp.NewClient(withPassword + "x")
	wantText(t, urlErr, "base URL")
	if text := fmt.Sprint(callErr, urlErr); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestRedirectsStayWithTheService(t *testing.T) {
	other, _ := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }), false)
	mux := http.NewServeMux()
	mux.HandleFunc("/new", echo)
	mux.Handle("/moved", http.RedirectHandler("/new", http.StatusFound))
	mux.Handle("/done", http.RedirectHandler("/new", http.StatusSeeOther))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	_, c := listen(t, mux, false)
	var got []string
	for _, r := range flux.AwaitSettled(t.Context(), c.Get[string]("/moved"), c.Post[string]("/done", 1), c.Post[string]("/moved", 1), c.Get[string]("/away")) {
		got = append(got, fmt.Sprint(r.Value, statusOf(r.Err)))
	}
	equal(t, got, []string{"GET /new0", "GET /new0", "302", "302"})
}

func TestSilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		start := time.Now()
		_, err := c.Get[int]("/").Await(t.Context())
		wantIs(t, err, context.DeadlineExceeded)
		_, err = c.NDJSON[int](fluxhttp.Request{}).ToSlice(t.Context())
		wantIs(t, err, context.DeadlineExceeded)
		equal(t, time.Since(start), time.Minute)
	})
}
