package fluxhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
)

func userService() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("PUT /users/{id}", fluxhttp.JSON(func(r *http.Request) flux.Mono[User] {
		return flux.Call(func(context.Context) (User, error) {
			if r.PathValue("id") != "7" {
				return User{}, fluxhttp.Error(http.StatusForbidden, "that is not you")
			}
			return fluxhttp.Body[User](r)
		})
	}))
	mux.Handle("GET /users", fluxhttp.NDJSON(func(*http.Request) flux.Flux[User] {
		return flux.Range(1, 1_000_000).Map(func(id int) User { return User{ID: id} })
	}))
	return fluxhttp.Limit(10_000, mux)
}

func ExampleClient_Endpoint() {
	ctx, server := context.Background(), httptest.NewServer(userService())
	defer server.Close()

	client, err := fluxhttp.NewClient(server.URL, fluxhttp.Retry(2))
	if err != nil {
		panic(err)
	}
	type Update struct {
		ID   int  `path:"id"`
		User User `body:"json"`
	}
	update := client.Endpoint[Update, User]("PUT /users/{id}")

	user, err := update(Update{7, User{Name: "Ann"}}).Await(ctx)
	fmt.Println(user.Name, err)
	// Output: Ann <nil>
}

func ExampleClient_NDJSON() {
	ctx, server := context.Background(), httptest.NewServer(userService())
	defer server.Close()
	client, err := fluxhttp.NewClient(server.URL)
	if err != nil {
		panic(err)
	}

	users := client.NDJSON[User](fluxhttp.Request{Path: "/users"})
	fmt.Println(users.Map(func(u User) int { return u.ID }).Take(3).ToSlice(ctx))
	// Output: [1 2 3] <nil>
}
