package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ordergate/internal/proxy"
	"ordergate/internal/testbed/doors"
)

// BenchmarkOrder places an order over loopback HTTP, by turns straight at the paper venue and through a proxy with a
// warm mirror. The market is in memory, and the ledger is synced to disk. Each order is undone, untimed.
func BenchmarkOrder(b *testing.B) {
	b.Run("rests", func(b *testing.B) {
		order := func(i int) string { return strings.Replace(restingBuy, "79000", fmt.Sprint(79000-i%1000), 1) }
		benchmarkOrder(b, 15*time.Second, order, "spot.deleteOpenOrders", cancelAll)
	})
	// The reply has the advice on its stop, and the daily cap has 16 fills to sum: a full day under the default caps.
	b.Run("fills", func(b *testing.B) {
		const buy = `{"symbol":"ETHUSDT","side":"BUY","type":"MARKET","quantity":"0.004"}`
		const sellLessFee = `{"symbol":"ETHUSDT","side":"SELL","type":"MARKET","quantity":"0.0039"}`
		benchmarkOrder(b, 6*time.Hour, func(int) string { return buy }, "spot.newOrder", sellLessFee)
	})
}

func benchmarkOrder(b *testing.B, between time.Duration, order func(int) string, undoTool, undo string) {
	r := doors.New(b, roomy+"enforce: {maxAccountAgeSeconds: 600}")
	binance := httptest.NewServer(r.Venue)
	defer binance.Close()
	r.Upstream = http.DefaultTransport
	upstream := count(r)
	p := r.StartProxy(func(o *proxy.Options) { o.Upstream.URL = binance.URL + proxy.Path })
	door := httptest.NewServer(p)
	defer door.Close()

	call := func(server *httptest.Server, tool, arguments string) time.Duration {
		request, err := http.NewRequest(http.MethodPost, server.URL+proxy.Path, strings.NewReader(doors.ToolCall(tool, arguments)))
		r.Must(err)
		request.Header.Set("Authorization", "Bearer "+doors.Token)
		began := time.Now()
		response, err := server.Client().Do(request)
		r.Must(err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), `"isError":false`) {
			b.Fatalf("%s", body)
		}
		return time.Since(began)
	}
	call(door, "spot.newOrder", ethBid)
	var direct, through []time.Duration
	var calls int64
	for i := 0; b.Loop(); i++ {
		direct = append(direct, call(binance, "spot.newOrder", order(i)))
		call(binance, undoTool, undo)

		r.Wait(between)
		r.Must(p.Pass(b.Context()))
		before := upstream.requests.Load()
		through = append(through, call(door, "spot.newOrder", order(i)))
		calls += upstream.requests.Load() - before
		call(door, undoTool, undo)
	}
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(direct), "direct-ms")
	b.ReportMetric(median(through)-median(direct), "added-ms")
	b.ReportMetric(float64(calls)/float64(len(through)), "calls/order")
}
