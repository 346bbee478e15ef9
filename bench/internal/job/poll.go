package job

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// poll finds a free address, and reads the inspector and the metrics there four
// times a second, as an open page would. Stop fails if they never answered.
func poll(ctx context.Context) (addr string, stop func() error, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	addr = listener.Addr().String()
	if err := listener.Close(); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan error)
	go func() {
		silent := fmt.Errorf("nothing answered on %s", addr)
		for {
			select {
			case <-ctx.Done():
				result <- silent
				return
			case <-time.After(250 * time.Millisecond):
			}
			if answers(ctx, "http://"+addr+"/?format=json") && answers(ctx, "http://"+addr+"/metrics") {
				silent = nil
			}
		}
	}()
	return addr, func() error { cancel(); return <-result }, nil
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}
