package main_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ordergate/internal/binance/marketdata"
	"ordergate/internal/paper"
	"ordergate/internal/testbed"
	"ordergate/internal/testbed/doors"
	"ordergate/internal/trade"
)

// BenchmarkHookOnARead runs the hook on a read that it doesn't need, by turns with its baseline, `ordergate version`.
func BenchmarkHookOnARead(b *testing.B) {
	bed := testbed.New(b)
	event := doors.Use{ID: "a", Tool: "spot_klines", Arguments: `{"symbol":"BTCUSDT","interval":"1h"}`}.Event("PreToolUse", "")
	took := map[string][]time.Duration{}
	for b.Loop() {
		for _, name := range []string{"version", "hook"} {
			cmd, began := bed.Command(name), time.Now()
			cmd.Stdin = strings.NewReader(event)
			if out, err := cmd.Output(); err != nil || name == "hook" && len(out) > 0 {
				b.Fatalf("%s: %v %s", name, err, out)
			}
			took[name] = append(took[name], time.Since(began))
		}
	}
	version, hook := medianMs(took["version"]), medianMs(took["hook"])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(version, "version-ms")
	b.ReportMetric(hook, "hook-ms")
	b.ReportMetric(hook/version, "ratio")
}

// BenchmarkIdleProxy places an order that rests through the built binary, which has been idle, as it is between an
// agent's orders. Its baseline makes the same market reads and then the order, straight at a venue of its own.
func BenchmarkIdleProxy(b *testing.B) {
	const idle = 100 * time.Millisecond
	door := signedBedOn(b, liveUnpaced, false).liveProxy()
	bare := signedBedOn(b, liveUnpaced, false)
	venue, market := &running{tb: b, url: bare.binance + paper.Path}, marketdata.New(marketdata.Endpoints{Spot: bare.URL})
	bitcoin := trade.Instrument{Venue: trade.Spot, Symbol: "BTCUSDT"}
	readMarket := func() {
		var reads sync.WaitGroup
		var causes [3]string
		reads.Go(func() { causes[0] = market.Book(b.Context(), bitcoin, 100).Cause })
		reads.Go(func() { causes[1] = market.Day(b.Context(), bitcoin).Cause })
		reads.Go(func() { causes[2] = market.AveragePrice(b.Context(), bitcoin).Cause })
		if reads.Wait(); causes != [3]string{} {
			b.Fatal(causes)
		}
	}
	timed := func(at *running, order string, first func()) time.Duration {
		defer at.call("spot.deleteOpenOrders", `{"symbol":"BTCUSDT"}`)
		time.Sleep(idle)
		began := time.Now()
		first()
		at.places(order)
		return time.Since(began)
	}
	var direct, through []time.Duration
	for i := 0; b.Loop(); i++ {
		// A cancel frees funds only at the next read of the account, so the order is small.
		order := strings.NewReplacer("79000", fmt.Sprint(79000-i%1000), "0.00025", "0.0001").Replace(bitcoinBid)
		direct = append(direct, timed(venue, order, readMarket))
		through = append(through, timed(door, order, func() {}))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMs(direct), "direct-ms")
	b.ReportMetric(medianMs(through)-medianMs(direct), "added-ms")
}

func medianMs(all []time.Duration) float64 {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}
